#pragma once

#include <map>
#include <span>

#include "ir/walk.h"
#include "program/bounds.h"

namespace tilewright::core {

/// The call that a schedule is chosen for.
struct Sizes {
    /// Those of each output buffer in turn.
    std::vector<int> output_extents;
    /// Whether those are all the user's estimates, and so do not follow the arguments.
    bool is_estimated = false;
    /// A constant for each parameter, and for each field of the shapes of the caller's buffers.
    ExprMap values;
    /// The inputs and the parameters that have no estimates, and give the extents of a reduction.
    std::vector<size_t> reduced_inputs = {};
    std::vector<size_t> reduction_parameters = {};
    /// The shapes in `values`: of each input, and then of each output buffer.
    std::vector<std::vector<tw_dimension>> shapes = {};
    /// The extents of the outputs and the reduced inputs for which a large size was made up.
    std::vector<std::pair<Symbol, std::vector<int>>> guesses = {};
};

/// Interleaved pixels have strides up to this, and get code that loads them densely.
constexpr int largest_known_stride = 4;

/// Of a long row of interleaved pixels, by dimension, the small strides other than the first. Of
/// any other buffer, none. Code that is compiled in process has them as constants.
std::map<int, int> pixel_strides(std::span<const tw_dimension> shape);

/// Takes the user's estimates first, then the arguments if there are any, and else guesses large.
Sizes expected_sizes(const Program& program, const Arguments* arguments);

/// What is stored of each node that is used, at those sizes.
Regions expected_regions(const StageGraph& graph, const Sizes& sizes);
/// The extents of those, for each node of the graph.
std::vector<std::vector<double>> expected_extents(const StageGraph& graph, const Sizes& sizes);

/// The values that each reduction axis of a definition takes at those sizes. None is empty.
std::vector<Range> expected_domain(const Definition& definition, const Sizes& sizes);

double extent_of(const Range& range);
double points_in(const std::vector<Range>& box);

}  // namespace tilewright::core
