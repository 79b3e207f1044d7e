#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/domain.h"
#include "lower/entry_checks.h"
#include "lower/inline.h"
#include "lower/lookahead.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Past these, LLVM takes many seconds: the lanes of a vector, the copies of a statement that
/// unrolling makes, and the product of the two.
constexpr int max_width = 1024;
constexpr int max_unrolled = 1024;
constexpr int max_copies = 16384;

/// A loop as it is emitted.
struct PlannedLoop {
    Loop loop;
    /// Set for a vector loop that takes a cut axis as a whole.
    std::optional<int> width = {};
};

/// Joins the two halves of `vectorize(x, 8)` into one loop over all of x, where only unrolled loops
/// lie between them. Its borders and its tail can then be cut at any element.
std::vector<PlannedLoop> plan_band(const Band& band, const Tiling& tiling) {
    std::vector<PlannedLoop> plan;
    for (const Loop& loop : band.loops) {
        const std::optional<int> parent = tiling.axes[loop.axis].parent;
        const auto outer = std::find_if(plan.rbegin(), plan.rend(), [](const PlannedLoop& other) {
            return other.loop.kind != LoopKind::unrolled;
        });
        if (loop.kind == LoopKind::vector && parent && outer != plan.rend()) {
            const Tiling::Cut& cut = *tiling.axes[*parent].cut;
            const auto width = as_int(cut.factor);
            if (outer->loop.axis == cut.outer && outer->loop.kind == LoopKind::serial && width &&
                *width <= max_width) {
                *outer = {{*parent, LoopKind::vector, loop.where}, static_cast<int>(*width)};
                continue;
            }
        }
        plan.push_back({loop});
    }
    return plan;
}

/// For each node, the dimensions that are read at a coordinate that is not quasi-affine.
std::vector<std::set<size_t>> irregular_dimensions(const StageGraph& graph) {
    std::vector<std::set<size_t>> dimensions(graph.size());
    for (int stage = graph.first_stage(); stage < graph.size(); ++stage) {
        const auto varies = [&](const Expr& e) {
            return e->reads_memory || std::ranges::any_of(graph[stage].axes, [&](const Expr& axis) {
                       return uses(e, axis->name);
                   });
        };
        for (const Expr& read : graph[stage].reads) {
            for (size_t d = 0; d < read->args.size(); ++d) {
                if (std::ranges::any_of(find_all(read[d], Op::Cast), varies)) {
                    dimensions[graph.id(read->name)].insert(d);
                }
            }
        }
    }
    return dimensions;
}

class LoopBuilder {
public:
    explicit LoopBuilder(Lowering& lowering)
        : lowering_(lowering),
          graph_(lowering.graph),
          irregular_(irregular_dimensions(graph_)),
          is_stored_(graph_.size()),
          stored_at_(graph_.size()) {}

    Stmt build() {
        Entry entry = check_on_entry(lowering_);
        whole_ = std::move(entry.regions);
        entry.stmts.push_back(build(lowering_.tree));
        std::vector<Expr> has_points;
        for (const Interval& side : buffer_box(*graph_[graph_.outputs()[0]].array)) {
            has_points.push_back(at_most(side.lo, side.hi));
        }
        return branch(all_of(has_points), Block{std::move(entry.stmts)});
    }

private:
    struct Copies {
        int unrolled = 1;
        int all = 1;
    };

    /// The stage whose loops are being built.
    struct Host {
        int stage;
        Domain domain;
    };

    Stmt build(const Tree& tree) {
        return std::visit([this](const auto& node) { return this->build(node); }, tree->kind);
    }

    /// What the loops that are still to be entered need of the stages from `first` on.
    Regions needed_here(int first) const {
        if (host_ == nullptr) return whole_;
        Box region = host_->domain.remaining();
        for (size_t d = 0; d < region.size(); ++d) {
            const Interval& all = whole_.at(host_->stage)[d];
            if (all.is_point()) region[d] = all;
        }
        return infer_regions(graph_, host_->stage, region, first,
                             [this](int stage, Box& box) { confine(stage, box); });
    }

    /// Keeps a region within the one inferred further out, which is what was checked and allocated.
    /// Bounds on quasi-affine coordinates shrink with the tile by themselves; the rest need not.
    void confine(int stage, Box& region) const {
        const auto outer =
            std::find_if(inferred_.rbegin(), inferred_.rend(),
                         [&](const Regions* regions) { return regions->contains(stage); });
        if (stage == host_->stage) return;
        for (const size_t d : irregular_[stage]) {
            const Interval& limit = (*outer)->at(stage)[d];
            region[d] = {max(region[d].lo, limit.lo), min(region[d].hi, limit.hi)};
        }
    }

    Stmt build(const Storage& storage) {
        const Regions regions = needed_here(storage.stages.front());
        Block block;
        for (const int stage : storage.stages) {
            const Array& array = *graph_[stage].array;
            block.stmts.emplace_back(Realize{array.name, array.type, regions.at(stage)});
            is_stored_[stage] = true;
            stored_at_[stage] = varying_.size();
        }
        inferred_.push_back(&regions);
        const Stmt body = build(storage.body);
        inferred_.pop_back();
        const auto* inner = body.as<Block>();
        if (inner == nullptr) {
            block.stmts.push_back(body);
        } else {
            block.stmts.insert(block.stmts.end(), inner->stmts.begin(), inner->stmts.end());
        }
        return block;
    }

    Stmt build(const Sequence& sequence) {
        const Regions regions =
            needed_here(std::get<Compute>(sequence.children.front()->kind).stage);
        Block block;
        inferred_.push_back(&regions);
        for (const Tree& child : sequence.children) {
            const auto* compute = std::get_if<Compute>(&child->kind);
            block.stmts.push_back(compute ? produce(*compute, regions.at(compute->stage))
                                          : build(child));
        }
        inferred_.pop_back();
        return block;
    }

    static Stmt build(const Compute&) { bug("a compute node stands in a sequence"); }

    Stmt produce(const Compute& compute, const Box& box) {
        const Symbol name = graph_[compute.stage].name();
        Produce result{name, box, {}, {}};
        Box walked = box;
        const size_t outside = varying_.size();
        if (const auto d = sliding_dimension(compute.stage, box)) {
            walked[*d].lo = lowering_.fresh_index(name.str() + ".start", range_of(Int(32)));
            result.window = {*d, walked[*d].lo};
            varying_.push_back(walked[*d].lo);
        }
        Host host{compute.stage, Domain(compute.tiling, std::move(walked))};
        Host* const outer = std::exchange(host_, &host);
        result.body = build(compute.body);
        host_ = outer;
        varying_.resize(outside);
        return result;
    }

    /// The dimension that moves with the innermost loop between a stage's storage and here.
    std::optional<int> sliding_dimension(int stage, const Box& box) const {
        if (box.empty() || !is_stored_[stage] || stored_at_[stage] == varying_.size()) return {};
        const int last = static_cast<int>(box.size()) - 1;
        for (size_t loop = varying_.size(); loop-- > stored_at_[stage];) {
            const Symbol var = varying_[loop]->name;
            for (int d = last; d >= 0; --d) {
                if (uses(box[d].lo, var) || uses(box[d].hi, var)) return d;
            }
        }
        return last;
    }

    Stmt build(const Band& band) {
        return loops(plan_band(band, host_->domain.tiling()), band.body);
    }

    Stmt loops(std::span<const PlannedLoop> plan, const Tree& body) {
        if (plan.empty()) return build(body);
        const Loop& loop = plan.front().loop;
        Domain& domain = host_->domain;
        const Interval bounds = domain.bounds(loop.axis);
        const std::string name =
            fmt::format("{}.{}", graph_[host_->stage].name(), domain.tiling().axes[loop.axis].name);
        const Range range{bounds.lo->range.lo, std::max(bounds.lo->range.lo, bounds.hi->range.hi)};
        For result{lowering_.fresh_index(name, range), bounds.lo, bounds.hi, {}, loop.kind};
        if (loop.kind == LoopKind::vector || loop.kind == LoopKind::unrolled) {
            result.width = plan.front().width ? *plan.front().width : constant_width(loop, bounds);
        }
        const Copies outer_copies = copies_;
        copies_.all *= result.width;
        if (loop.kind == LoopKind::unrolled) copies_.unrolled *= result.width;
        if (copies_.unrolled > max_unrolled || copies_.all > max_copies) {
            const bool by_unrolling = copies_.unrolled > max_unrolled;
            fail(loop.where, "{}unrolled loops would make more than {} copies of `{}`",
                 by_unrolling ? "" : "vector and ", by_unrolling ? max_unrolled : max_copies,
                 graph_[host_->stage].name());
        }

        domain.bind(loop.axis, result.var);
        varying_.push_back(result.var);
        result.body = loops(plan.subspan(1), body);
        varying_.pop_back();
        domain.bind(loop.axis, {});
        copies_ = outer_copies;
        return result;
    }

    int constant_width(const Loop& loop, const Interval& bounds) const {
        if (const auto most = largest_extent(bounds.lo, bounds.hi, max_width)) {
            return static_cast<int>(*most);
        }
        const char* verb = loop.kind == LoopKind::vector ? "vectorize" : "unroll";
        const Symbol stage = graph_[host_->stage].name();
        const Tiling::Axis& axis = host_->domain.tiling().axes[loop.axis];
        if (const auto most = largest_extent(bounds.lo, bounds.hi, INT32_MAX / 2);
            most && axis.parent &&
            host_->domain.tiling().axes[*axis.parent].cut->inner == loop.axis) {
            fail(loop.where, "cannot {} `{}` by {}: a factor is at most {}", verb, stage, *most,
                 max_width);
        }
        fail(loop.where,
             "cannot {0} `{1}` of `{2}`: its extent is not known to be at most {3}\n"
             "  give a constant factor, as in {2}.{0}({1}, 8), or bound the axis",
             verb, axis.name, stage, max_width);
    }

    Stmt build(const Statement& statement) {
        const Array& array = *graph_[host_->stage].array;
        std::vector<Expr> point;
        for (const Interval& side : host_->domain.remaining()) point.push_back(side.lo);
        const Expr value = inlined_value(graph_, is_stored_, host_->stage, point);
        const bool streams = statement.streams && lowering_.options.allow_streaming;
        const Store store{named(Op::Call, array.type, array.name, point), value,
                          streams ? StoreMode::may_stream : StoreMode::cached};
        Block block;
        for (const Statement::Lookahead& ahead : statement.prefetches) {
            const Symbol source = graph_[ahead.array].name();
            const auto [d, step] = host_->domain.step(ahead.axis);
            std::vector<Expr> later = point;
            later[d] = later[d] + (step * ahead.distance);
            const Expr future = inlined_value(graph_, is_stored_, host_->stage, later);
            for (const Expr& read : leading_reads(future, source))
                block.stmts.emplace_back(Prefetch{read});
        }
        if (block.stmts.empty()) return store;
        block.stmts.emplace_back(store);
        return block;
    }

    Lowering& lowering_;
    const StageGraph& graph_;
    std::vector<std::set<size_t>> irregular_;
    Regions whole_;
    /// The regions at each enclosing place, outermost first.
    std::vector<const Regions*> inferred_{&whole_};
    Host* host_ = nullptr;
    /// The variables of the enclosing loops and windows, outermost first.
    std::vector<Expr> varying_;
    std::vector<bool> is_stored_;
    /// How many of `varying_` lie outside each stage's storage.
    std::vector<size_t> stored_at_;
    Copies copies_;
};

}  // namespace

Stmt build_loops(const Stmt& /*nothing*/, Lowering& lowering) {
    return LoopBuilder(lowering).build();
}

}  // namespace tilewright::core
