#include <deque>
#include <ranges>
#include <utility>

#include "ir/guards.h"
#include "ir/simplify.h"
#include "lower/assumptions.h"
#include "lower/band_plan.h"
#include "lower/entry_checks.h"
#include "lower/lookahead.h"
#include "lower/needs.h"
#include "lower/packing.h"
#include "lower/padding.h"
#include "lower/skewing.h"
#include "lower/windows.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Gives a variable another value until the end of the scope.
template <typename T>
class Scoped {
public:
    Scoped(T& variable, T value)
        : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
    ~Scoped() { variable_ = std::move(saved_); }
    Scoped(const Scoped&) = delete;
    Scoped& operator=(const Scoped&) = delete;

private:
    T& variable_;
    T saved_;
};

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

class LoopBuilder {
public:
    LoopBuilder(Lowering& lowering, Regions whole)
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

    Stmt build(const Tree& tree) {
        return std::visit([this](const auto& node) { return this->build(node); }, tree->kind);
    }

private:
    /// A stage that is being computed.
    struct Produced {
        Coverage coverage;
        const std::vector<AxisSize>* sizes = nullptr;
    };

    bool is_guarded() const {
        return within_guarded_ || std::ranges::any_of(hosts_, &Domain::is_guarded, &Host::domain);
    }

    Host& host(int stage) const { return **std::ranges::find(hosts_, stage, &Host::stage); }

    Stmt build(const Storage& storage) {
        const Regions regions =
            needs_.of(hosts_, std::ranges::min(storage.stages, {}, &Storage::Entry::stage).stage);
        Block block;
        std::deque<Scoped<Symbol>> names;
        std::deque<Scoped<size_t>> depths;
        std::vector<Realize> realizes;
        for (const Storage::Entry& entry : storage.stages) {
            const Symbol own = graph_[entry.stage].name();
            const Symbol name =
                used_names_.insert(own).second ? own : lowering_.names.fresh(own.str());
            Box region = regions.at(entry.stage);
            const bool is_computed_here = computed_by(storage.body, entry.stage) != nullptr;
            if (is_computed_here) region = with_bounded_extents(entry.sizes, region);
            realizes.push_back(add_storage(entry, name, region,
                                           graph_[entry.stage].may_be_empty || is_guarded(),
                                           around_, lowering_, block.stmts));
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

    Stmt build(const Sequence& sequence) {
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

    static Stmt build(const Compute&) { bug("a compute node stands in a sequence"); }

    Stmt produce(const Compute& compute, const Regions& regions, std::vector<Stmt>& before) {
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

    /// `depth` is how many of `around_` lie outside the place where the stage is computed.
    std::optional<Produce::Window> window_of(const Compute::Entry& entry, const Box& box,
                                             size_t depth) {
        const int stage = entry.stage;
        if (graph_[stage].is_output()) return std::nullopt;
        const auto since = [&](size_t first) {
            return std::span(around_).first(depth).subspan(first);
        };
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

    Stmt build(const Branch& choice) {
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

    Stmt build(const Repeat& repeat) {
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

    Stmt build(const Stop& stop) {
        return lowering_.check(truth(false),
                               {Failure::specialization_failed,
                                "no specialization applies: " + escaped(stop.message), stop.where});
    }

    Stmt build(const Walk& walk) {
        std::deque<Host> members;
        std::vector<Host*> hosts;
        std::map<int, std::vector<Expr>> unless_empty;
        Rewriter known = given(facts_);
        for (const auto& [stage, index, tiling] : walk.members) {
            const Definition& definition = graph_[stage].definition(index);
            Box box = produced_[stage].coverage.domains[index];
            for (size_t i = 0; i < box.size(); ++i) {
                box[i] = {known(box[i].lo), known(box[i].hi)};
                if (i < definition.reduction.size() || graph_[stage].may_be_empty ||
                    within_guarded_) {
                    unless_empty[stage].push_back(box[i].lo - box[i].hi);
                }
            }
            hosts.push_back(&members.emplace_back(Host{
                stage, index,
                Domain(tiling, box, walk.members.size() > 1 && !unless_empty[stage].empty())}));
            align_tiles(*produced_[stage].sizes, definition, members.back().domain);
        }
        const Scoped emptiness(unless_empty_, std::move(unless_empty));
        if (walk.is_skewed && !lane_) {
            const Host& own = members.front();
            return skew_loops(
                with_hosts(std::move(hosts), walk.body), graph_[own.stage].label(own.definition),
                std::ranges::count(around_, LoopKind::parallel, &Enclosing::kind) == 0, lowering_);
        }
        if (hosts.size() > 1 || is_scalar_) return with_hosts(std::move(hosts), walk.body);
        return with_whole_tiles(members.front(), walk.body);
    }

    /// Nearly every region holds a whole vector, and then the stages within its loops have constant
    /// extents. So that case gets code of its own, and the other gets plain loops.
    Stmt with_whole_tiles(Host& host, const Tree& body) {
        Host whole = host;
        Expr all = truth(true);
        const Definition& definition = graph_[host.stage].definition(host.definition);
        for (const int axis : register_tiles(body, host.domain.tiling(), definition)) {
            const Expr holds = host.domain.has_whole_tiles(axis);
            // Both versions share any line buffers further out, so only one may ever run.
            const auto moves = [&](const Enclosing& loop) { return uses(holds, loop.var->name); };
            if (!holds || is_const(holds) || std::ranges::any_of(around_, moves)) continue;
            whole.domain.assume_whole_tiles(axis);
            all = all_of({all, holds});
        }
        const auto version = [&](Host& own, const Expr& condition) {
            const Scoped known = knowing({condition});
            return with_hosts({&own}, body);
        };
        Stmt fast = version(whole, all);
        if (all == truth(true)) return fast;
        const Scoped scalar(is_scalar_, true);
        return branch(all, fast, Block{{version(host, core::build(Op::Not, Bool(), {all}))}});
    }

    Stmt build(const Focus& focus) {
        std::vector<Host*> hosts;
        hosts.reserve(focus.stages.size());
        for (const int stage : focus.stages) hosts.push_back(&host(stage));
        return with_hosts(std::move(hosts), focus.body);
    }

    /// A member that is alone skips its loops where it has nothing to do.
    Stmt with_hosts(std::vector<Host*> hosts, const Tree& body) {
        const Scoped current(hosts_, std::move(hosts));
        const Scoped start(walk_starts_at_, around_.size());
        if (hosts_.size() > 1) return build(body);
        std::vector<Expr> guards = unless_empty_[hosts_.front()->stage];
        const std::vector<Expr> shared = hosts_.front()->domain.guards_of_shared_loops();
        guards.insert(guards.end(), shared.begin(), shared.end());
        std::vector<Expr> conditions(guards.size());
        std::ranges::transform(guards, conditions.begin(),
                               [](const Expr& guard) { return at_most(guard, 0); });
        const Scoped known = knowing(conditions);
        return guarded(guards, build(body));
    }

    Scoped<std::vector<Expr>> knowing(std::vector<Expr> conditions) {
        std::erase(conditions, truth(true));
        conditions.insert(conditions.begin(), conditions_.begin(), conditions_.end());
        return {conditions_, std::move(conditions)};
    }

    Stmt build(const Packed& packed) {
        Host& host = *hosts_.front();
        const Scoped staged(host.staged, host.staged);
        // Building the body moves `around_`.
        const std::vector<Enclosing> around = around_;
        const Regions regions = needs_.of(hosts_, packed.arrays.back().array);
        std::deque<Packer> packers;
        const auto first_crossed = [&](const Packed::Entry& entry) {
            return entry.is_at_root ? 0 : outermost_of(around, entry.hoisted);
        };
        for (const Packed::Entry& entry : packed.arrays) {
            const size_t first = first_crossed(entry);
            const bool moves = entry.is_at_root || entry.hoisted > 0;
            packers.emplace_back(
                PackSite{entry, around, first, moves ? conditions_ : std::vector<Expr>(), storage_,
                         innermost_},
                host, regions.at(entry.array), staging_, lowering_);
        }
        const Stmt body = build(packed.body);
        Block block;
        for (size_t i = 0; i < packers.size(); ++i) {
            const Packed::Entry& entry = packed.arrays[i];
            std::vector<Stmt>& place = entry.is_at_root    ? *at_root_
                                       : entry.hoisted > 0 ? around_[first_crossed(entry)].before
                                                           : block.stmts;
            std::ranges::copy(packers[i].copies(), std::back_inserter(place));
        }
        block.stmts.push_back(body);
        return block.stmts.size() == 1 ? body : block;
    }

    Stmt build(const Band& band) {
        if (!band.partners.empty()) return shared_loop(band);
        const Host& host = *hosts_.front();
        Band planned = band;
        for (Loop& loop : planned.loops) {
            if (is_scalar_ && loop.kind >= LoopKind::vector) loop.kind = LoopKind::serial;
            if (is_scalar_) loop.padding.reset();
        }
        return loops(plan_band(planned, host.domain.tiling(),
                               graph_[host.stage].definition(host.definition)),
                     band.body);
    }

    For open_loop(const Loop& loop, const Interval& bounds) {
        const Symbol stage = graph_[hosts_.front()->stage].name();
        const Symbol axis = hosts_.front()->domain.tiling().axes[loop.axis].name;
        const Range range{bounds.lo->range.lo, std::max(bounds.lo->range.lo, bounds.hi->range.hi)};
        For result{lowering_.fresh_index(fmt::format("{}.{}", stage, axis), range),
                   bounds.lo,
                   bounds.hi,
                   {},
                   loop.kind};
        result.partition = loop.partition;
        around_.push_back({result.var, bounds, loop.kind, stage, axis});
        return result;
    }

    /// The same bounds, written to show that no window starts before its region does.
    Interval within_windows(const Interval& bounds) const {
        Interval shown = bounds;
        for (const Enclosing& window : std::views::reverse(around_)) {
            if (window.kind) continue;
            Rewriter show = substitution({{window.var, max(window.var, window.bounds.lo)}});
            shown = {show(shown.lo), show(shown.hi)};
        }
        return shown;
    }

    Stmt close_loop(const For& loop, bool keeps_bounds = false) {
        Block block{std::move(around_.back().before)};
        around_.pop_back();
        block.stmts.push_back(with_guards_absorbed(loop, lane_, keeps_bounds));
        return block.stmts.size() == 1 ? block.stmts.front() : block;
    }

    Stmt loops(std::span<const PlannedLoop> plan, const Tree& body) {
        if (plan.empty()) return build(body);
        const Loop& loop = plan.front().loop;
        Host& host = *hosts_.front();
        const std::string owner = graph_[host.stage].label(host.definition);
        const Interval real = host.domain.bounds(loop.axis);
        const std::optional<int> padded =
            loop.padding ? padded_extent(loop, within_windows(real), host.domain.tiling(), owner)
                         : std::nullopt;
        const Interval bounds =
            padded ? Interval{index_constant(0), index_constant(*padded - 1)} : real;
        For result = open_loop(loop, bounds);
        const Expr position = padded ? real.lo + result.var : result.var;
        if (padded) host.padded.push_back({loop, result.var, *padded, position - real.hi});
        // Masks take the borders of a padded vector.
        if (padded && loop.partition == Partition::Auto &&
            lowering_.options.machine.vector_bytes > 16)
            result.partition = Partition::Never;
        if (loop.kind == LoopKind::vector || loop.kind == LoopKind::unrolled) {
            result.width = plan.front().width ? *plan.front().width
                                              : constant_width(loop, within_windows(bounds),
                                                               host.domain.tiling(), owner);
        }
        result.iterations = host.definition == 0 ? Iterations::repeatable
                            : loop.coincident    ? Iterations::independent
                                                 : Iterations::ordered;
        {
            const Scoped copies(copies_, copies_.within(loop, result.width, owner));
            const Scoped lane(lane_, loop.kind == LoopKind::vector ? result.var : lane_);
            host.domain.bind(loop.axis, position);
            result.body = loops(plan.subspan(1), body);
            host.domain.bind(loop.axis, {});
        }
        if (padded) host.padded.pop_back();
        return close_loop(result, padded.has_value());
    }

    /// One loop over all that any member needs. Each member counts from where it is aligned.
    Stmt shared_loop(const Band& band) {
        const Loop& loop = band.loops.front();
        const int leader = hosts_.front()->stage;
        std::vector<Band::Partner> members{{leader, loop.axis, leader, LoopAlignStrategy::NoAlign}};
        members.insert(members.end(), band.partners.begin(), band.partners.end());
        std::map<int, Interval> spans{{leader, hosts_.front()->domain.bounds(loop.axis)}};
        std::map<int, Expr> shifts;
        Interval all = spans[leader];
        for (const auto& [stage, axis, with, alignment] : members) {
            const Interval own = host(stage).domain.bounds(axis);
            const Expr& shift = shifts[stage] =
                alignment == LoopAlignStrategy::AlignStart ? spans[with].lo - own.lo
                : alignment == LoopAlignStrategy::AlignEnd ? spans[with].hi - own.hi
                                                           : index_constant(0);
            all = hull(all, spans[stage] = {own.lo + shift, own.hi + shift});
        }
        For result = open_loop(loop, all);
        for (const Band::Partner& member : members) {
            const bool overshoots = spans[member.stage] != all;
            host(member.stage)
                .domain.bind(member.axis, result.var - shifts[member.stage], overshoots);
        }
        result.body = build(band.body);
        for (const Band::Partner& member : members) host(member.stage).domain.bind(member.axis, {});
        return close_loop(result);
    }

    Stmt build(const Statement& statement) {
        return build_statement(statement, *hosts_.front(), storage_, lane_, staging_, lowering_);
    }

    Stmt build(const Fetch& fetch) {
        Domain& domain = host(fetch.stage).domain;
        const Regions regions = needs_.of(hosts_, fetch.array);
        if (storage_[fetch.array].empty() || !regions.contains(fetch.array)) return {};
        ExprMap later;
        for (const Enclosing& loop : around_) {
            if (uses(domain.variable(fetch.axis), loop.var->name) && loop.kind)
                later = {{loop.var, loop.var + fetch.offset}};
        }
        Rewriter ahead = substitution(std::move(later));
        Box box = regions.at(fetch.array);
        for (Interval& side : box) side = {ahead(side.lo), ahead(side.hi)};
        return prefetch_box(storage_[fetch.array], graph_[fetch.array].array->type, box,
                            lowering_.names);
    }

    Lowering& lowering_;
    const StageGraph& graph_;
    Needs needs_;
    /// The definitions that share the innermost loop. The first leads.
    std::vector<Host*> hosts_;
    /// By member: indices that are at most 0 unless its domain is empty.
    std::map<int, std::vector<Expr>> unless_empty_;
    /// Whether a guard further out may leave nothing to compute here.
    bool within_guarded_ = false;
    /// Outermost first.
    std::vector<Enclosing> around_;
    /// How many of those lie outside the loops that are the present hosts' alone.
    size_t walk_starts_at_ = 0;
    /// The variable of the enclosing vector loop.
    Expr lane_;
    Copies copies_;
    /// Whether vector and unrolled loops are to be serial here.
    bool is_scalar_ = false;
    /// What the enclosing specializations know.
    ExprMap facts_;
    /// The bools that the enclosing tests have shown to hold.
    std::vector<Expr> conditions_;
    std::unordered_set<Symbol> used_names_;
    /// What runs at the root, before the stage that is being built.
    std::vector<Stmt>* at_root_ = nullptr;
    Staging staging_;
    /// By the name of a stage's storage: its innermost dimension.
    std::map<Symbol, int> innermost_;

    // By node.
    StorageNames storage_;
    /// How many of `around_` lie outside the storage.
    std::vector<size_t> stored_at_;
    std::vector<Produced> produced_;
};

}  // namespace

Stmt build_loops(const Stmt& /*nothing*/, Lowering& lowering) {
    Entry entry = check_on_entry(lowering);
    entry.stmts.push_back(LoopBuilder(lowering, std::move(entry.regions)).build(lowering.tree));
    entry.assertions.push_back(branch(entry.has_work, Block{std::move(entry.stmts)}));
    return Block{std::move(entry.assertions)};
}

}  // namespace tilewright::core
