#include "lower/domain.h"

#include "ir/simplify.h"

namespace tilewright::core {

Interval Domain::bounds(int axis) const {
    if (tiling_.axes[axis].is_own()) return region_[axis];
    return {index_constant(0), extent(axis) - 1};
}

Expr Domain::extent(int axis) const {
    if (const auto& join = tiling_.axes[axis].join)
        return extent(join->outer) * extent(join->inner);
    const std::optional<int> parent = tiling_.axes[axis].parent;
    if (!parent) return region_[axis].extent();
    const Tiling::Cut& cut = *tiling_.axes[*parent].cut;
    const Expr whole = extent(*parent);
    if (axis == cut.outer) return ((whole - 1) / cut.factor) + 1;
    if (cut.shifts) return min(cut.factor, whole);
    return min(cut.factor, whole - (remaining(cut.outer).lo * cut.factor));
}

bool Domain::is_entered(int axis) const {
    if (const auto joined = tiling_.axes[axis].joined) return is_entered(*joined);
    const auto& cut = tiling_.axes[axis].cut;
    return variables_[axis] || (cut && (is_entered(cut->outer) || is_entered(cut->inner)));
}

Interval Domain::remaining(int axis) const {
    if (const Expr& var = variables_[axis]) {
        const Expr offset = var - bounds(axis).lo;
        return {offset, offset};
    }
    const Expr whole = extent(axis);
    if (!is_entered(axis)) return {index_constant(0), whole - 1};

    if (const auto joined = tiling_.axes[axis].joined) {
        const Tiling::Join& join = *tiling_.axes[*joined].join;
        const Interval pairs = remaining(*joined);
        const Expr row = max(extent(join.inner), 1);
        if (axis == join.outer) return {pairs.lo / row, pairs.hi / row};
        return pairs.is_point() ? Interval{pairs.lo % row, pairs.lo % row}
                                : Interval{index_constant(0), whole - 1};
    }

    const Tiling::Cut& cut = *tiling_.axes[axis].cut;
    const Interval tiles = remaining(cut.outer);
    const auto start = [&](const Expr& tile) {
        return cut.shifts ? min(tile * cut.factor, max(whole - cut.factor, 0)) : tile * cut.factor;
    };
    if (!cut.shifts && !is_entered(cut.inner)) {
        return {start(tiles.lo), min(start(tiles.hi) + cut.factor, whole) - 1};
    }
    const Interval within = remaining(cut.inner);
    return {start(tiles.lo) + within.lo, start(tiles.hi) + within.hi};
}

Box Domain::remaining() const {
    Box box;
    for (int d = 0; d < static_cast<int>(region_.size()); ++d) {
        // A point must stay one, since the bounds of a point are tighter than any formula's.
        const Interval offsets =
            region_[d].is_point() ? Interval{index_constant(0), index_constant(0)} : remaining(d);
        box.push_back({region_[d].lo + offsets.lo, region_[d].lo + offsets.hi});
    }
    return box;
}

std::pair<int, Expr> Domain::step(int axis) const {
    if (const auto& join = tiling_.axes[axis].join) return step(join->inner);
    const std::optional<int> parent = tiling_.axes[axis].parent;
    if (!parent) return {axis, index_constant(1)};
    const auto [dimension, size] = step(*parent);
    const Tiling::Cut& cut = *tiling_.axes[*parent].cut;
    return {dimension, axis == cut.outer ? size * cut.factor : size};
}

}  // namespace tilewright::core
