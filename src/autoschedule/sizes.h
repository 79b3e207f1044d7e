#pragma once

#include "ir/walk.h"
#include "program/graph.h"

namespace tilewright::core {

/// The call that a schedule is chosen for.
struct Sizes {
    std::vector<int> output_extents;
    /// Whether those are all the user's estimates, and so do not follow the arguments.
    bool is_estimated = false;
    /// A constant for each parameter, and for each minimum and extent of the caller's buffers.
    ExprMap values;
};

/// Takes the user's estimates first, then the arguments if there are any, and else guesses large.
Sizes expected_sizes(const Program& program, const Arguments* arguments);

/// The extents of each node of the graph at those sizes.
std::vector<std::vector<double>> expected_extents(const StageGraph& graph, const Sizes& sizes);

}  // namespace tilewright::core
