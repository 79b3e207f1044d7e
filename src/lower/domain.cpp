#include "lower/domain.h"

#include "ir/prove.h"
#include "ir/simplify.h"

namespace tilewright::core {

Domain::Domain(const Tiling& tiling, const Box& region, bool may_be_empty)
    : tiling_(tiling),
      region_(region),
      walked_(region),
      variables_(tiling.axes.size()),
      overshoots_(tiling.axes.size()),
      has_whole_tiles_(tiling.axes.size()),
      may_be_empty_(may_be_empty) {}

void Domain::widen(int axis, const Interval& walked) {
    if (tiling_.axes[axis].cut && !region_[axis].is_point()) walked_[axis] = walked;
}

std::optional<int> Domain::overhangs(int axis, int count) const {
    bool divides = true;
    for (; tiling_.axes[axis].parent; axis = *tiling_.axes[axis].parent) {
        const Tiling::Cut& cut = *tiling_.axes[*tiling_.axes[axis].parent].cut;
        const std::optional<int64_t> factor = as_int(cut.factor);
        if (cut.inner != axis || cut.is_guarded || !factor || *factor < count) return std::nullopt;
        divides &= *factor % count == 0;
    }
    if (!tiling_.axes[axis].is_own() || walked_[axis] != region_[axis]) return std::nullopt;
    const Interval& side = region_[axis];
    return divides || largest_extent(side.lo, side.hi, count) ? std::optional(axis) : std::nullopt;
}

void Domain::bind(int axis, Expr var, bool overshoots) {
    variables_[axis] = std::move(var);
    overshoots_[axis] = overshoots;
}

Expr Domain::has_whole_tiles(int axis) const {
    for (std::optional<int> at = axis; at; at = tiling_.axes[*at].parent) {
        if (!tiling_.axes[*at].cut->shifts || tiling_.axes[*at].join) return {};
    }
    return at_most(tiling_.axes[axis].cut->factor, extent(axis));
}

Interval Domain::bounds(int axis) const {
    if (tiling_.axes[axis].is_own()) return walked_[axis];
    return {index_constant(0), extent(axis) - 1};
}

Expr Domain::extent(int axis) const {
    if (const auto& join = tiling_.axes[axis].join)
        return extent(join->outer) * extent(join->inner);
    const std::optional<int> parent = tiling_.axes[axis].parent;
    if (!parent) return walked_[axis].extent();
    const Tiling::Cut& cut = *tiling_.axes[*parent].cut;
    const Expr whole = extent(*parent);
    if (axis == cut.outer) return ((whole - 1) / cut.factor) + 1;
    if (has_whole_tiles_[*parent]) return cut.factor;
    if (cut.shifts || cut.is_guarded) return min(cut.factor, whole);
    return min(cut.factor, whole - (offsets(cut.outer, false).lo * cut.factor));
}

bool Domain::is_entered(int axis) const {
    if (const auto joined = tiling_.axes[axis].joined) return is_entered(*joined);
    const auto& cut = tiling_.axes[axis].cut;
    return variables_[axis] || (cut && (is_entered(cut->outer) || is_entered(cut->inner)));
}

bool Domain::is_guarded() const {
    const auto has_guard = [](const Tiling::Axis& axis) {
        return axis.cut && axis.cut->is_guarded;
    };
    return may_be_empty_ || walked_ != region_ || std::ranges::count(overshoots_, true) != 0 ||
           std::ranges::any_of(tiling_.axes, has_guard);
}

Interval Domain::offsets(int axis, bool exact) const {
    if (const Expr& var = variables_[axis]) {
        const Expr offset = var - bounds(axis).lo;
        if (exact && overshoots_[axis]) return {max(offset, 0), min(offset, extent(axis) - 1)};
        return {offset, offset};
    }
    if (!is_entered(axis)) return {index_constant(0), extent(axis) - 1};
    const auto joined = tiling_.axes[axis].joined;
    if (!joined) return offsets_of_cut(axis, exact);

    const Tiling::Join& join = *tiling_.axes[*joined].join;
    const Interval pairs = offsets(*joined, exact);
    const Expr row = max(extent(join.inner), 1);
    if (axis == join.outer) return {pairs.lo / row, pairs.hi / row};
    return pairs.is_point() ? Interval{pairs.lo % row, pairs.lo % row}
                            : Interval{index_constant(0), extent(axis) - 1};
}

Interval Domain::offsets_of_cut(int axis, bool exact) const {
    const Tiling::Cut& cut = *tiling_.axes[axis].cut;
    const Expr whole = extent(axis);
    const Interval tiles = offsets(cut.outer, exact);
    const auto start = [&](const Expr& tile) {
        if (!cut.shifts) return tile * cut.factor;
        return min(tile * cut.factor,
                   has_whole_tiles_[axis] ? whole - cut.factor : max(whole - cut.factor, 0));
    };
    if (!cut.shifts && !is_entered(cut.inner)) {
        return {start(tiles.lo), min(start(tiles.hi) + cut.factor, whole) - 1};
    }
    const Interval within = offsets(cut.inner, exact);
    const Expr last = start(tiles.hi) + within.hi;
    return {start(tiles.lo) + within.lo, exact && cut.is_guarded ? min(last, whole - 1) : last};
}

Interval Domain::coordinates(int axis, bool exact) const {
    // A point must stay one, since the bounds of a point are tighter than any formula's.
    if (region_[axis].is_point()) return region_[axis];
    const Interval span = offsets(axis, exact);
    return {walked_[axis].lo + span.lo, walked_[axis].lo + span.hi};
}

Box Domain::remaining() const {
    const bool is_shared = may_be_empty_ || std::ranges::count(overshoots_, true) != 0;
    Box box;
    for (int axis = 0; axis < std::ssize(region_); ++axis) {
        const Interval& limit = region_[axis];
        Interval& side = box.emplace_back(coordinates(axis, true));
        if (is_shared || walked_[axis] != limit)
            side = {max(side.lo, limit.lo), min(side.hi, limit.hi)};
    }
    return box;
}

std::vector<Expr> Domain::point() const {
    std::vector<Expr> point;
    point.reserve(region_.size());
    for (int axis = 0; axis < std::ssize(region_); ++axis)
        point.push_back(coordinates(axis, false).lo);
    return point;
}

std::vector<Expr> Domain::guards() const {
    std::vector<Expr> guards;

    for (int axis = 0; axis < std::ssize(tiling_.axes); ++axis) {
        const Tiling::Axis& made = tiling_.axes[axis];

        if (made.cut && made.cut->is_guarded)
            guards.push_back(offsets(axis, false).lo - (extent(axis) - 1));
        if (made.is_own() && walked_[axis] != region_[axis]) {
            const Expr at = coordinates(axis, false).lo;
            guards.insert(guards.end(), {region_[axis].lo - at, at - region_[axis].hi});
        }
    }
    return guards;
}

std::vector<Expr> Domain::guards_of_shared_loops() const {
    std::vector<Expr> guards;
    for (int axis = 0; axis < std::ssize(tiling_.axes); ++axis) {
        if (!overshoots_[axis]) continue;
        const Interval limit = bounds(axis);
        guards.insert(guards.end(), {limit.lo - variables_[axis], variables_[axis] - limit.hi});
    }
    return guards;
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
