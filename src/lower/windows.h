// Which part of a stage's region earlier iterations have left in its storage.
#pragma once

#include "lower/storage.h"

namespace tilewright::core {

/// The dimension of `box` that moves with the innermost of `loops` that moves any. Without one it
/// is the last. Only a pure dimension can be computed in parts.
std::optional<int> sliding_dimension(const GraphNode& stage, const Box& box,
                                     std::span<const Enclosing> loops);

/// A window that slides with an outer loop, while the loops within walk along its rows.
struct OuterWindow {
    int dimension = 0;
    /// The first coordinate that the previous iteration of that loop did not compute.
    Expr start;
    /// What that is after the first iteration, if the window moves by a constant.
    Expr usual;
};

/// `loops` are those of one definition, which visits every point of them.
std::optional<OuterWindow> find_outer_window(const GraphNode& stage, const Box& box,
                                             std::span<const Enclosing> loops,
                                             const std::vector<AxisSize>& sizes);

}  // namespace tilewright::core
