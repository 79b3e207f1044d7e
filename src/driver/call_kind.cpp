#include "driver/call_kind.h"

#include <algorithm>
#include <span>

namespace tilewright::core {
namespace {

/// A schedule serves extents this many times longer or shorter than it was made for, and buffers
/// with this many times more or fewer points.
constexpr double extent_tolerance = 4;
constexpr double points_tolerance = 8;
/// A product has few tasks, so a little less work may leave a core without one.
constexpr double tailored_tolerance = 1.25;
/// Extents and numbers of points below these are all alike: too small for the schedule to matter.
constexpr double small_extent = 16;
constexpr double few_points = 4096;

void add_strides(KnownStrides& known, std::span<const tw_dimension> shape) {
    const int first = shape.empty() ? 1 : shape[0].stride;
    const bool is_known = first >= 1 && first <= largest_known_stride;
    known.inner.push_back(is_known ? std::optional(first) : std::nullopt);
    std::map<int, int>& outer = known.outer.emplace_back(pixel_strides(shape));
    // A transposed view, whose blocks can be loaded densely and turned.
    for (int d = 1; !is_known && d < std::ssize(shape); ++d) {
        if (shape[d].stride == 1 && shape[d].extent >= small_extent) outer[d] = 1;
    }
}

/// How many times smaller, and how many times larger, than planned.
struct Leeway {
    double below = 1;
    double above = 1;
};

bool is_near(double planned, double actual, double least, const Leeway& leeway) {
    return planned <= std::max(actual, least) * leeway.below &&
           actual <= std::max(planned, least) * leeway.above;
}

bool is_like(std::span<const tw_dimension> planned, const tw_buffer& buffer, const Leeway& leeway) {
    double planned_points = 1;
    double points = 1;
    for (size_t d = 0; d < planned.size(); ++d) {
        const int extent = buffer.dim[d].extent;
        if (!is_near(planned[d].extent, extent, small_extent, leeway)) return false;
        planned_points *= planned[d].extent;
        points *= extent;
    }
    return is_near(planned_points, points, few_points, {points_tolerance, points_tolerance});
}

}  // namespace

std::vector<const tw_buffer*> buffers_of(const Arguments& arguments) {
    std::vector<const tw_buffer*> buffers;
    buffers.reserve(arguments.inputs.size() + arguments.outputs.size());
    buffers.insert(buffers.end(), arguments.inputs.begin(), arguments.inputs.end());
    buffers.insert(buffers.end(), arguments.outputs.begin(), arguments.outputs.end());
    return buffers;
}

KnownStrides known_strides(const Arguments& arguments) {
    KnownStrides known;
    known.inner.reserve(arguments.inputs.size() + arguments.outputs.size());
    known.outer.reserve(known.inner.capacity());
    for (const auto* buffers : {&arguments.inputs, &arguments.outputs}) {
        for (const tw_buffer* buffer : *buffers)
            add_strides(known, {buffer->dim, buffer->dim + buffer->dimensions});
    }
    return known;
}

KnownStrides known_strides(const Sizes& sizes) {
    KnownStrides known;
    for (const std::vector<tw_dimension>& shape : sizes.shapes) add_strides(known, shape);
    return known;
}

PlannedSizes::PlannedSizes(const Program& program, const Sizes& sizes, const Arguments* arguments,
                           bool is_tailored)
    : extent_tolerance_(is_tailored ? tailored_tolerance : extent_tolerance) {
    for (const size_t i : sizes.reduced_inputs) buffers_[i] = sizes.shapes[i];
    for (size_t i = program.inputs.size(); !sizes.is_estimated && i < sizes.shapes.size(); ++i)
        buffers_[i] = sizes.shapes[i];
    for (const size_t i : sizes.reduction_parameters) {
        const Parameter& parameter = program.parameters[i];
        parameters_[i] =
            sizes.values.at(variable(parameter.name, parameter.type))->value().as_double();
    }
    if (arguments == nullptr) return;
    // Where only some dimensions have estimates, the call must still be like itself.
    const std::vector<const tw_buffer*> given = buffers_of(*arguments);
    for (auto& [i, shape] : buffers_) std::copy_n(given[i]->dim, shape.size(), shape.begin());
}

bool PlannedSizes::suit(const Arguments& arguments, bool is_lenient) const {
    // Blocks that were made for less work still give every core a task.
    const Leeway leeway{extent_tolerance_, is_lenient ? extent_tolerance : extent_tolerance_};
    const size_t inputs = arguments.inputs.size();
    for (const auto& [i, shape] : buffers_) {
        if (!is_like(shape, i < inputs ? *arguments.inputs[i] : *arguments.outputs[i - inputs],
                     leeway))
            return false;
    }
    return std::ranges::all_of(parameters_, [&](const auto& planned) {
        return is_near(planned.second, arguments.parameters[planned.first].as_double(),
                       small_extent, leeway);
    });
}

}  // namespace tilewright::core
