#pragma once

#include <vector>

#include "ir/interval.h"
#include "schedule/tiling.h"

namespace tilewright::core {

/// The iterations of a definition, as its loops walk them. They visit every point, and any others
/// fail `guards`, whatever the extents are. The definition's own axes count in coordinates, and all
/// others count from 0.
class Domain {
public:
    /// With `may_be_empty`, the loops may be entered though the region has no points.
    Domain(const Tiling& tiling, const Box& region, bool may_be_empty);

    const Tiling& tiling() const { return tiling_; }

    /// Of one of the definition's own axes.
    const Interval& region(int axis) const { return region_[axis]; }
    /// The own axis that a loop over `axis` follows, if always running `count` iterations would
    /// only round that axis's region up to a multiple of `count`.
    std::optional<int> overhangs(int axis, int count) const;

    /// Counts the tiles of one of the definition's own axes over `walked`, which is wider.
    void widen(int axis, const Interval& walked);

    /// Whether a shifted tile of `axis` is whole. Nothing if that changes from tile to tile further
    /// out.
    Expr has_whole_tiles(int axis) const;
    void assume_whole_tiles(int axis) { has_whole_tiles_[axis] = true; }

    /// The values that a loop over `axis` takes, given the loops that have been entered.
    Interval bounds(int axis) const;
    /// Enters a loop, or leaves it when `var` is empty. A loop may take a cut axis as a whole. One
    /// that is shared may `overshoot` its bounds.
    void bind(int axis, Expr var, bool overshoots = false);
    const Expr& variable(int axis) const { return variables_[axis]; }

    /// Whether the loops may reach points that are not in the region.
    bool is_guarded() const;
    /// The points of the region that the loops not yet entered will visit. There may be none only
    /// if it is guarded.
    Box remaining() const;
    /// Within all loops: where they are, and the indices that must be at most 0 there.
    std::vector<Expr> point() const;
    std::vector<Expr> guards() const;
    /// Those of the shared loops that have been entered, which `guards` leaves out.
    std::vector<Expr> guards_of_shared_loops() const;

    /// The own axis that `axis` moves along, and by how much at each step.
    std::pair<int, Expr> step(int axis) const;

private:
    Expr extent(int axis) const;
    bool is_entered(int axis) const;
    /// As offsets from the start of the axis. Only if `exact` do they keep to the guards.
    Interval offsets(int axis, bool exact) const;
    Interval offsets_of_cut(int axis, bool exact) const;
    Interval coordinates(int axis, bool exact) const;

    const Tiling& tiling_;
    Box region_;
    Box walked_;
    std::vector<Expr> variables_;
    std::vector<bool> overshoots_;
    std::vector<bool> has_whole_tiles_;
    bool may_be_empty_;
};

}  // namespace tilewright::core
