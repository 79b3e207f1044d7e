#include "lower/windows.h"

#include "ir/prove.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

bool moves(const Interval& side, const Enclosing& loop) {
    return uses(side.lo, loop.var->name) || uses(side.hi, loop.var->name);
}

std::vector<int> moved_by(const Box& box, const Enclosing& loop) {
    std::vector<int> dimensions;
    for (int d = 0; d < std::ssize(box); ++d) {
        if (moves(box[d], loop)) dimensions.push_back(d);
    }
    return dimensions;
}

}  // namespace

std::optional<int> sliding_dimension(const GraphNode& stage, const Box& box,
                                     std::span<const Enclosing> loops) {
    if (box.empty() || loops.empty()) return std::nullopt;
    int d = static_cast<int>(box.size()) - 1;
    for (const Enclosing& loop : loops) {
        if (const std::vector<int> moved = moved_by(box, loop); !moved.empty()) d = moved.back();
    }
    return stage.is_pure(d) ? std::optional(d) : std::nullopt;
}

std::optional<OuterWindow> find_outer_window(const GraphNode& stage, const Box& box,
                                             std::span<const Enclosing> loops,
                                             const std::vector<AxisSize>& sizes) {
    if (!stage.is_pointwise()) return std::nullopt;
    for (size_t at = loops.size(); at-- > 0;) {
        const Enclosing& loop = loops[at];
        const auto inner = loops.subspan(at + 1);
        const std::vector<int> moved = moved_by(box, loop);
        if (moved.size() != 1) continue;
        const Interval& side = box[moved.front()];
        const auto walks = [&](const Enclosing& other) { return !moved_by(box, other).empty(); };
        const auto interferes = [&](const Enclosing& other) {
            return moves(side, other) || moves(other.bounds, loop);
        };
        if (std::ranges::none_of(inner, walks) || std::ranges::any_of(inner, interferes)) continue;

        // A ring along the rows would not keep them.
        const auto folds_rows = [&](const AxisSize& size) {
            return size.kind == SizeAxis::fold_storage && size.dimension != moved.front();
        };
        if (std::ranges::any_of(sizes, folds_rows)) return std::nullopt;

        Rewriter before = substitution({{loop.var, loop.var - 1}});
        const Expr continues =
            all_of({less(loop.bounds.lo, loop.var), at_most(before(side.lo), side.lo)});
        if (provably_le(before(side.hi) + 1, side.lo)) return std::nullopt;
        return OuterWindow{moved.front(),
                           select(continues, max(side.lo, before(side.hi) + 1), side.lo),
                           is_const(side.hi - before(side.hi)) ? before(side.hi) + 1 : Expr()};
    }
    return std::nullopt;
}

}  // namespace tilewright::core
