#pragma once

#include <vector>

#include "ir/interval.h"
#include "schedule/tiling.h"

namespace tilewright::core {

/// A region of a stage, as its loops walk it. They visit every point and none outside, whatever the
/// extents are. A stage's own axes count in coordinates, and all others count from 0.
class Domain {
public:
    Domain(const Tiling& tiling, Box region)
        : tiling_(tiling), region_(std::move(region)), variables_(tiling.axes.size()) {}

    const Tiling& tiling() const { return tiling_; }

    /// The values that a loop over `axis` takes, given the loops that have been entered.
    Interval bounds(int axis) const;
    /// Enters a loop, or leaves it when `var` is empty. A loop may take a cut axis as a whole.
    void bind(int axis, Expr var) { variables_[axis] = std::move(var); }
    const Expr& variable(int axis) const { return variables_[axis]; }

    /// The coordinates that the loops not yet entered will visit. Within all loops, a point.
    Box remaining() const;
    /// The dimension that `axis` moves along, and by how much at each step.
    std::pair<int, Expr> step(int axis) const;

private:
    Expr extent(int axis) const;
    bool is_entered(int axis) const;
    /// As offsets from the start of the axis.
    Interval remaining(int axis) const;

    const Tiling& tiling_;
    Box region_;
    std::vector<Expr> variables_;
};

}  // namespace tilewright::core
