#pragma once

#include "ir/walk.h"
#include "program/graph.h"

namespace tilewright::core {

/// The call that a schedule is chosen for.
struct Sizes {
    /// Those of each output buffer in turn.
    std::vector<int> output_extents;
    /// Whether those are all the user's estimates, and so do not follow the arguments.
    bool is_estimated = false;
    /// A constant for each parameter, and for each field of the shapes of the caller's buffers.
    ExprMap values;
    /// The inputs whose extents were taken from the arguments, and give those of a reduction.
    std::vector<size_t> reduced_inputs = {};
};

/// Takes the user's estimates first, then the arguments if there are any, and else guesses large.
Sizes expected_sizes(const Program& program, const Arguments* arguments);

/// The extents of each node of the graph at those sizes.
std::vector<std::vector<double>> expected_extents(const StageGraph& graph, const Sizes& sizes);

/// The values that each reduction axis of a definition takes at those sizes. None is empty.
std::vector<Range> expected_domain(const Definition& definition, const Sizes& sizes);

double extent_of(const Range& range);
double points_in(const std::vector<Range>& box);

}  // namespace tilewright::core
