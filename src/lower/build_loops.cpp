// The nodes of the schedule tree that place stages. Those of their loops are in build_walks.cpp.

#include <deque>

#include "ir/simplify.h"
#include "lower/assumptions.h"
#include "lower/entry_checks.h"
#include "lower/loop_builder.h"
#include "lower/windows.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

const Compute::Entry* computed_by(const Tree& tree, int stage) {
    const auto* sequence = std::get_if<Sequence>(&tree->kind);
    for (const Tree& child : sequence ? sequence->children : std::vector<Tree>()) {
        const auto* compute = std::get_if<Compute>(&child->kind);
        if (compute == nullptr) continue;
        const auto found = std::ranges::find(compute->stages, stage, &Compute::Entry::stage);
        if (found != compute->stages.end()) return &*found;
    }
    return nullptr;
}

}  // namespace

LoopBuilder::LoopBuilder(Lowering& lowering, Regions whole)
    : lowering_(lowering),
      graph_(lowering.graph),
      needs_(graph_, std::move(whole)),
      storage_(graph_.size()),
      stored_at_(graph_.size()),
      produced_(graph_.size()) {
    for (int id = 0; id < graph_.size(); ++id) {
        if (graph_[id].is_input() || graph_[id].is_output()) storage_[id] = graph_[id].name();
    }
}

Stmt LoopBuilder::build(const Tree& tree) {
    return std::visit([this](const auto& node) { return this->build(node); }, tree->kind);
}

bool LoopBuilder::is_guarded() const {
    return within_guarded_ || std::ranges::any_of(hosts_, &Domain::is_guarded, &Host::domain);
}

Stmt LoopBuilder::build(const Storage& storage) {
    const Regions regions =
        needs_.of(hosts_, std::ranges::min(storage.stages, {}, &Storage::Entry::stage).stage);
    Block block;
    std::deque<Scoped<Symbol>> names;
    std::deque<Scoped<size_t>> depths;
    std::vector<Realize> realizes;
    for (const Storage::Entry& entry : storage.stages) {
        const Symbol own = graph_[entry.stage].name();
        const Symbol name = used_names_.insert(own).second ? own : lowering_.names.fresh(own.str());
        Box region = regions.at(entry.stage);
        const bool is_computed_here = computed_by(storage.body, entry.stage) != nullptr;
        if (is_computed_here) region = with_bounded_extents(entry.sizes, region);
        realizes.push_back(add_storage(entry, name, region,
                                       graph_[entry.stage].may_be_empty || is_guarded(), around_,
                                       lowering_, block.stmts));
        if (is_computed_here && !graph_[entry.stage].is_time_level())
            staging_.stages[name] = growable(entry, graph_[entry.stage], realizes.back().box);
        if (!entry.order.empty()) innermost_[name] = entry.order.front();
        names.emplace_back(storage_[entry.stage], name);
        depths.emplace_back(stored_at_[entry.stage], around_.size());
    }
    needs_.enter(regions);
    const Stmt body = build(storage.body);
    needs_.leave();
    for (Realize& realize : realizes) {
        for (const auto& [d, multiple] : staging_.stages[realize.stage].multiples) {
            if (multiple > 1) realize.multiples[d] = index_constant(multiple);
        }
        block.stmts.emplace_back(std::move(realize));
    }
    const auto* inner = body.as<Block>();
    if (inner == nullptr) {
        block.stmts.push_back(body);
    } else {
        block.stmts.insert(block.stmts.end(), inner->stmts.begin(), inner->stmts.end());
    }
    return block;
}

Stmt LoopBuilder::build(const Sequence& sequence) {
    int first = graph_.size();
    for (const Tree& child : sequence.children) {
        if (const auto* compute = std::get_if<Compute>(&child->kind)) {
            first = std::min(first, compute->stages.front().stage);
        }
    }
    const Regions regions = first < graph_.size() ? needs_.of(hosts_, first) : Regions();
    Block block;
    const Scoped root(at_root_, hosts_.empty() ? &block.stmts : at_root_);
    needs_.enter(regions);
    for (const Tree& child : sequence.children) {
        const auto* compute = std::get_if<Compute>(&child->kind);
        block.stmts.push_back(compute ? produce(*compute, regions, block.stmts) : build(child));
    }
    needs_.leave();
    return block;
}

Stmt LoopBuilder::build(const Compute&) {
    bug("a compute node stands in a sequence");
}

Stmt LoopBuilder::produce(const Compute& compute, const Regions& regions,
                          std::vector<Stmt>& before) {
    std::vector<Produce> produces;
    std::deque<Scoped<Produced>> produced;
    const size_t outside = around_.size();
    bool shares_windows = false;
    for (const Compute::Entry& entry : compute.stages) {
        if (const Stmt check = check_sizes(entry, regions.at(entry.stage), lowering_))
            before.push_back(check);
        Box box = with_bounded_extents(entry.sizes, regions.at(entry.stage));
        Produce& result = produces.emplace_back(Produce{storage_[entry.stage], box, {}, {}});
        if (entry.may_slide) result.window = window_of(entry, box, outside);
        if (result.window) {
            result.window->is_shared = compute.stages.size() > 1;
            shares_windows |= result.window->is_shared;
            Interval& side = box[result.window->dimension];
            around_.push_back(
                {result.window->start, {side.lo, side.hi + 1}, {}, graph_[entry.stage].name()});
            side.lo = result.window->start;
        }
        produced.emplace_back(produced_[entry.stage],
                              Produced{cover(graph_, entry.stage, box), &entry.sizes});
    }
    const Scoped guarded(within_guarded_, is_guarded() || shares_windows);
    Stmt body = build(compute.body);
    around_.resize(outside);
    for (Produce& result : produces) {
        result.body = body;
        body = std::move(result);
    }
    return body;
}

std::optional<Produce::Window> LoopBuilder::window_of(const Compute::Entry& entry, const Box& box,
                                                      size_t depth) {
    const int stage = entry.stage;
    if (graph_[stage].is_output()) return std::nullopt;
    const auto since = [&](size_t first) { return std::span(around_).first(depth).subspan(first); };
    const auto start = [&] {
        return lowering_.fresh_index(storage_[stage].str() + ".start", range_of(Int(32)));
    };
    if (hosts_.size() == 1 && !hosts_.front()->domain.is_guarded() &&
        graph_[hosts_.front()->stage].definition(hosts_.front()->definition).guards.empty()) {
        const auto loops = since(std::max(stored_at_[stage], walk_starts_at_));
        if (const auto outer = find_outer_window(graph_[stage], box, loops, entry.sizes)) {
            return Produce::Window{outer->dimension, start(), outer->start, outer->usual};
        }
    }
    const auto d = sliding_dimension(graph_[stage], box, since(stored_at_[stage]));
    return d ? std::optional(Produce::Window{*d, start()}) : std::nullopt;
}

Stmt LoopBuilder::build(const Branch& choice) {
    lowering_.has_specializations = true;
    const auto side = [&](const Tree& tree, bool outcome) {
        if (choice.condition == truth(!outcome)) return Stmt();
        const Scoped facts(facts_, facts_);
        assume(choice.condition, outcome, facts_);
        const Scoped known = knowing(
            {outcome ? choice.condition : core::build(Op::Not, Bool(), {choice.condition})});
        return build(tree);
    };
    const Stmt then = side(choice.then, true);
    // An empty other side would make this look like a guard.
    return branch(choice.condition, then, Block{{side(choice.otherwise, false)}});
}

Stmt LoopBuilder::build(const Repeat& repeat) {
    const GraphNode& step = graph_[repeat.step];
    const Expr counter = lowering_.step_counters[repeat.step] =
        lowering_.fresh_index(step.name().str() + ".step", {0, INT32_MAX});
    const Expr count = cast(index_type, graph_.constrained(step.stage->feedback->count));
    // What is inferred from an empty box means nothing, and has not been checked.
    const Expr runs =
        step.may_be_empty ? has_points(needs_.of({}, 0).at(repeat.step)) : truth(true);
    return For{counter, index_constant(0), select(runs, max(count, 0), index_constant(0)) - 1,
               build(repeat.body)};
}

Stmt LoopBuilder::build(const Stop& stop) {
    return lowering_.check(truth(false),
                           {Failure::specialization_failed,
                            "no specialization applies: " + escaped(stop.message), stop.where});
}

Scoped<std::vector<Expr>> LoopBuilder::knowing(std::vector<Expr> conditions) {
    std::erase(conditions, truth(true));
    conditions.insert(conditions.begin(), conditions_.begin(), conditions_.end());
    return {conditions_, std::move(conditions)};
}

Stmt build_loops(const Stmt& /*nothing*/, Lowering& lowering) {
    Entry entry = check_on_entry(lowering);
    entry.stmts.push_back(LoopBuilder(lowering, std::move(entry.regions)).build(lowering.tree));
    entry.assertions.push_back(branch(entry.has_work, Block{std::move(entry.stmts)}));
    return Block{std::move(entry.assertions)};
}

}  // namespace tilewright::core
