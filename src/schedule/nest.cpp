#include "schedule/nest.h"

#include <fmt/format.h>

#include <map>

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Far more than any schedule needs; passes recurse over a stage's loops.
constexpr size_t max_loops = 64;
/// Splitting a loop and fusing its parts again doubles the paths through the axes.
constexpr int max_fusions = 8;

class NestBuilder {
public:
    explicit NestBuilder(const Array& stage) : stage_(stage.name) {
        for (int d = 0; d < stage.rank(); ++d) {
            nest_.tiling.axes.push_back({stage.axes[d]});
            nest_.loops.push_back({stage.rank() - 1 - d});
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

        // Both parts keep the kind of the whole.
        nest_.loops.insert(nest_.loops.begin() + at, Loop(nest_.loops[at]));
        nest_.loops[at].axis = outer;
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
        nest_.loops.erase(nest_.loops.begin() + outer);
    }

    void apply(const Reorder& reorder, const SourceLocation& where) {
        std::vector<size_t> slots;
        std::vector<Loop> moved;
        for (const Symbol name : reorder.loops) {
            const size_t at = nest_.find(stage_, name, where);
            if (std::ranges::count(slots, at) != 0) {
                fail(where, "the reorder of `{}` names `{}` twice", stage_, name);
            }
            slots.push_back(at);
            moved.push_back(nest_.loops[at]);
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

    Nest finish() && {
        // Unrolling the outer of two vector loops gives the same straight-line code.
        auto vectors = std::ranges::count(nest_.loops, LoopKind::vector, &Loop::kind);
        for (Loop& loop : nest_.loops) {
            if (loop.kind == LoopKind::vector && --vectors > 0) loop.kind = LoopKind::unrolled;
        }
        for (const auto& [axis, tail] : tails_) {
            Tiling::Cut& cut = *nest_.tiling.axes[axis].cut;
            cut.shifts = shifts(cut, tail);
        }
        return std::move(nest_);
    }

private:
    bool has_loop(Symbol name) const {
        return std::ranges::any_of(nest_.loops, [&](const Loop& loop) {
            return nest_.tiling.axes[loop.axis].name == name;
        });
    }

    Expr checked_factor(const Split& split, const SourceLocation& where) const {
        const Expr factor = simplify(split.factor);
        if (!factor->type.is_int_or_uint() || factor->reads_memory || factor->range.hi < 1) {
            fail(where,
                 "cannot split `{}` of `{}` by {}\n"
                 "  a factor is a positive integer made of constants, parameters and input sizes",
                 split.loop, stage_, to_string(factor));
        }
        return max(cast(index_type, cast(Int(32), factor)), 1);
    }

    bool shifts(const Tiling::Cut& cut, TailStrategy tail) const {
        bool inner_started = false;
        bool wants_whole_tiles = false;
        for (const Loop& loop : nest_.loops) {
            if (nest_.tiling.is_within(loop.axis, cut.inner)) {
                inner_started = true;
                wants_whole_tiles |=
                    loop.kind == LoopKind::vector || loop.kind == LoopKind::unrolled;
            }
            if (nest_.tiling.is_within(loop.axis, cut.outer)) {
                // A short tile's extent depends on which tile it is, so that must be one known
                // tile.
                if (inner_started || loop.kind == LoopKind::vector) return true;
            }
        }
        return tail == TailStrategy::Auto ? wants_whole_tiles : tail != TailStrategy::GuardWithIf;
    }

    Symbol stage_;
    Nest nest_;
    std::map<int, TailStrategy> tails_;
    int fusions_ = 0;
};

}  // namespace

size_t Nest::outside_vector() const {
    return std::ranges::find(loops, LoopKind::vector, &Loop::kind) - loops.begin();
}

size_t Nest::find(Symbol stage, Symbol name, const SourceLocation& where) const {
    std::vector<Symbol> names;
    for (size_t at = 0; at < loops.size(); ++at) {
        names.insert(names.begin(), tiling.axes[loops[at].axis].name);
        if (names.front() == name) return at;
    }
    if (names.empty()) fail(where, "`{}` has no loop `{}`: it has no dimensions", stage, name);
    fail(where, "`{}` has no loop `{}`\n  its loops, innermost first, are: {}", stage, name,
         fmt::join(names, ", "));
}

Nest build_nest(const Array& stage, std::span<const Directive* const> directives) {
    NestBuilder builder(stage);
    for (const Directive* directive : directives) {
        std::visit([&](const auto& action) { builder.apply(action, directive->where); },
                   directive->action);
    }
    return std::move(builder).finish();
}

}  // namespace tilewright::core
