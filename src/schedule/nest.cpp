#include "schedule/nest.h"

#include <fmt/format.h>

#include <map>

#include "ir/simplify.h"
#include "schedule/stage_plan.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Far more than any schedule needs; passes recurse over a stage's loops.
constexpr size_t max_loops = 64;
/// Splitting a loop and fusing its parts again doubles the paths through the axes.
constexpr int max_fusions = 8;

class NestBuilder {
public:
    NestBuilder(const StageGraph& graph, int stage, int definition)
        : graph_(graph),
          definition_(graph[stage].definition(definition)),
          stage_(graph[stage].label(definition)),
          may_repeat_(definition == 0) {
        for (const Expr& axis : definition_.axes) {
            nest_.loops.insert(nest_.loops.begin(), {static_cast<int>(nest_.tiling.axes.size()),
                                                     LoopKind::serial, definition_.where});
            nest_.tiling.axes.push_back({axis->name});
        }
    }

    void apply(const Split& split, const SourceLocation& where) {
        const size_t at = nest_.find(stage_, split.loop, where);
        for (const Symbol name : {split.outer, split.inner}) {
            if (split.outer != split.inner && (name == split.loop || !has_loop(name))) continue;
            fail(where, "cannot split `{}` of `{}`: there would be two loops named `{}`",
                 split.loop, stage_, name);
        }
        if (nest_.loops.size() == max_loops) {
            fail(where, "`{}` would have more than {} loops", stage_, max_loops);
        }
        std::vector<Tiling::Axis>& axes = nest_.tiling.axes;
        const int parent = nest_.loops[at].axis;
        const int outer = static_cast<int>(axes.size());
        axes[parent].cut = Tiling::Cut{outer, outer + 1, checked_factor(split, where)};
        axes.push_back({split.outer, parent});
        axes.push_back({split.inner, parent});
        tails_[parent] = split.tail;

        // Both parts keep the kind of the whole, and the inner its padding.
        nest_.loops.insert(nest_.loops.begin() + at, Loop(nest_.loops[at]));
        nest_.loops[at].axis = outer;
        nest_.loops[at].padding.reset();
        nest_.loops[at + 1].axis = outer + 1;
    }

    void apply(const Fuse& fuse, const SourceLocation& where) {
        const size_t inner = nest_.find(stage_, fuse.inner, where);
        const size_t outer = nest_.find(stage_, fuse.outer, where);
        if (inner == outer) fail(where, "cannot fuse `{}` of `{}` with itself", fuse.inner, stage_);
        if (fuse.fused != fuse.inner && fuse.fused != fuse.outer && has_loop(fuse.fused)) {
            fail(where, "cannot fuse loops of `{}`: there would be two loops named `{}`", stage_,
                 fuse.fused);
        }
        if (++fusions_ > max_fusions)
            fail(where, "`{}` has more than {} fuses", stage_, max_fusions);
        std::vector<Tiling::Axis>& axes = nest_.tiling.axes;
        const Tiling::Join join{nest_.loops[outer].axis, nest_.loops[inner].axis};
        const int fused = static_cast<int>(axes.size());
        axes[join.outer].joined = axes[join.inner].joined = nest_.loops[inner].axis = fused;
        axes.push_back({.name = fuse.fused, .join = join});
        nest_.loops[inner].where = where;
        nest_.loops.erase(nest_.loops.begin() + outer);
    }

    void apply(const Rename& rename, const SourceLocation& where) {
        const size_t at = nest_.find(stage_, rename.loop, where);
        if (rename.name != rename.loop && has_loop(rename.name)) {
            fail(where, "cannot rename `{}` of `{}`: there would be two loops named `{}`",
                 rename.loop, stage_, rename.name);
        }
        nest_.tiling.axes[nest_.loops[at].axis].name = rename.name;
    }

    void apply(const PartitionLoop& partition, const SourceLocation& where) {
        if (!partition.loop.empty()) {
            nest_.loops[nest_.find(stage_, partition.loop, where)].partition = partition.policy;
            return;
        }
        for (Loop& loop : nest_.loops) loop.partition = partition.policy;
    }

    void apply(const Pad& pad, const SourceLocation& where) {
        const Expr value = pad.value ? simplify(pad.value) : Expr();
        if (value && !is_const(value)) {
            fail(where, "cannot pad `{}` with {}: the value must be a constant", stage_,
                 to_string(value));
        }
        for (const Symbol loop : pad.loops)
            nest_.loops[nest_.find(stage_, loop, where)].padding = Padding{value, where};
    }

    void apply(const Atomic& atomic, const SourceLocation& /*where*/) { nest_.atomic = atomic; }
    void apply(const AllowRaces& /*allow*/, const SourceLocation& /*where*/) {
        nest_.allows_races = true;
    }

    void apply(const Reorder& reorder, const SourceLocation& where) {
        std::vector<size_t> slots;
        std::vector<Loop> moved;
        for (const Symbol name : reorder.loops) {
            if (name == outermost_loop()) continue;
            const size_t at = nest_.find(stage_, name, where);
            if (std::ranges::count(slots, at) != 0) {
                fail(where, "the reorder of `{}` names `{}` twice", stage_, name);
            }
            slots.push_back(at);
            moved.push_back(nest_.loops[at]);
            if (moved.back().kind == LoopKind::serial) moved.back().where = where;
        }
        std::ranges::sort(slots, std::greater());
        for (size_t i = 0; i < slots.size(); ++i) nest_.loops[slots[i]] = moved[i];
    }

    void apply(const Mark& mark, const SourceLocation& where) {
        size_t at = nest_.find(stage_, mark.loop, where);
        if (mark.factor) {
            Symbol inner = mark.loop;
            while (has_loop(inner)) inner = Symbol(inner.str() + ".i");
            apply(Split{mark.loop, mark.loop, inner, mark.factor, mark.tail}, where);
            if (mark.kind != LoopKind::parallel) ++at;
        }
        nest_.loops[at].kind = mark.kind;
        nest_.loops[at].where = where;
    }

    template <typename Placement>
    void apply(const Placement&, const SourceLocation&) {}

    /// Vectorises, innermost, the pure axis that has the name of the one that `host` vectorises.
    void take_lanes(const Nest& host) {
        if (nest_.outside_vector() != nest_.loops.size()) return;
        const Loop& lanes = host.loops[host.outside_vector()];
        const std::optional<int> parent = host.tiling.axes[lanes.axis].parent;
        if (!parent || host.tiling.axes[*parent].cut->inner != lanes.axis) return;
        const Expr width = host.tiling.axes[*parent].cut->factor;
        int own = *parent;
        while (host.tiling.axes[own].parent) own = *host.tiling.axes[own].parent;
        const auto at = nest_.position(host.tiling.axes[own].name);
        if (!at || !is_const(width) || nest_.loops.size() == max_loops) return;
        const Loop& loop = nest_.loops[*at];
        if (loop.kind != LoopKind::serial ||
            std::ranges::count(definition_.pure_axes, loop.axis) == 0)
            return;
        apply(Mark{LoopKind::vector, host.tiling.axes[own].name, cast(Int(32), width)},
              lanes.where);
        std::rotate(nest_.loops.begin() + *at + 1, nest_.loops.begin() + *at + 2,
                    nest_.loops.end());
    }

    Nest finish() && {
        // Unrolling the outer of two vector loops gives the same straight-line code.
        auto vectors = std::ranges::count(nest_.loops, LoopKind::vector, &Loop::kind);
        for (Loop& loop : nest_.loops) {
            if (loop.kind == LoopKind::vector && --vectors > 0) loop.kind = LoopKind::unrolled;
        }
        for (const auto& [axis, tail] : tails_) {
            Tiling::Cut& cut = *nest_.tiling.axes[axis].cut;
            choose_tail(cut, tail);
        }
        return std::move(nest_);
    }

private:
    bool has_loop(Symbol name) const { return nest_.position(name).has_value(); }

    Expr checked_factor(const Split& split, const SourceLocation& where) const {
        const bool is_number = split.factor->type.is_int_or_uint() && !split.factor->reads_memory;
        const Expr factor =
            is_number ? fixed_index(graph_, split.factor, "a split factor", where) : Expr();
        if (!factor || factor->range.hi < 1) {
            fail(where,
                 "cannot split `{}` of `{}` by {}\n"
                 "  a factor is a positive integer made of constants, parameters and input sizes",
                 split.loop, stage_, to_string(simplify(split.factor)));
        }
        return max(factor, 1);
    }

    void choose_tail(Tiling::Cut& cut, TailStrategy tail) const {
        bool inner_started = false;
        bool wants_whole_tiles = false;
        // A short tile's extent depends on which tile it is, so that must be one known tile.
        bool knows_tile = true;
        for (const Loop& loop : nest_.loops) {
            if (nest_.tiling.is_within(loop.axis, cut.inner)) {
                inner_started = true;
                wants_whole_tiles |= loop.kind >= LoopKind::vector && !loop.padding;
            }
            if (nest_.tiling.is_within(loop.axis, cut.outer)) {
                knows_tile &= !inner_started && loop.kind != LoopKind::vector;
            }
        }
        const bool asks_to_shift =
            tail == TailStrategy::RoundUp || tail == TailStrategy::ShiftInwards ||
            tail == TailStrategy::ShiftInwardsAndBlend || tail == TailStrategy::RoundUpAndBlend;
        cut.shifts = may_repeat_ && (!knows_tile || asks_to_shift ||
                                     (tail == TailStrategy::Auto && wants_whole_tiles));
        cut.is_guarded = !may_repeat_ && !knows_tile;
    }

    const StageGraph& graph_;
    const Definition& definition_;
    std::string stage_;
    bool may_repeat_;
    Nest nest_;
    std::map<int, TailStrategy> tails_;
    int fusions_ = 0;
};

}  // namespace

size_t Nest::outside_vector() const {
    return std::ranges::find(loops, LoopKind::vector, &Loop::kind) - loops.begin();
}

std::optional<size_t> Nest::position(Symbol loop) const {
    for (size_t at = 0; at < loops.size(); ++at) {
        if (tiling.axes[loops[at].axis].name == loop) return at;
    }
    return std::nullopt;
}

size_t Nest::find(std::string_view owner, Symbol loop, const SourceLocation& where) const {
    if (const auto at = position(loop)) return *at;
    if (loops.empty()) fail(where, "`{}` has no loop `{}`: it has no dimensions", owner, loop);
    std::vector<Symbol> names;
    for (const Loop& other : loops) names.insert(names.begin(), tiling.axes[other.axis].name);
    fail(where, "`{}` has no loop `{}`\n  its loops, innermost first, are: {}", owner, loop,
         fmt::join(names, ", "));
}

Nest build_nest(const StageGraph& graph, int stage, int definition,
                std::span<const Directive* const> directives, const Nest* lanes_of) {
    NestBuilder builder(graph, stage, definition);
    for (const Directive* directive : directives) {
        std::visit([&](const auto& action) { builder.apply(action, directive->where); },
                   directive->action);
    }
    if (lanes_of != nullptr) builder.take_lanes(*lanes_of);
    return std::move(builder).finish();
}

}  // namespace tilewright::core
