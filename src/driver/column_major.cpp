#include "driver/column_major.h"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace tilewright::core {
namespace {

/// A dense dimension up to this long holds the channels of a pixel, and is no use as a vector.
constexpr int most_channels = 4;

bool is_column_major(std::span<const tw_dimension> shape) {
    const auto grows = [](const tw_dimension& a, const tw_dimension& b) {
        return std::abs(int64_t{a.stride}) < std::abs(int64_t{b.stride});
    };
    return shape.back().stride == 1 && shape.back().extent > most_channels &&
           shape.front().stride != 1 && std::ranges::adjacent_find(shape, grows) == shape.end();
}

/// The elements that lie by columns, less those that lie by rows.
double column_major_excess(const std::vector<const tw_buffer*>& buffers) {
    double excess = 0;
    for (const tw_buffer* buffer : buffers) {
        const std::span<const tw_dimension> shape(buffer->dim, buffer->dimensions);
        if (shape.size() < 2) continue;
        double elements = 1;
        for (const tw_dimension& dimension : shape) elements *= dimension.extent;
        excess += is_column_major(shape) ? elements : -elements;
    }
    return excess;
}

}  // namespace

bool is_mostly_column_major(const Arguments& arguments) {
    const double inputs = column_major_excess(arguments.inputs);
    return inputs != 0 ? inputs > 0 : column_major_excess(arguments.outputs) > 0;
}

ReversedArguments::ReversedArguments(Arguments arguments) : arguments_(std::move(arguments)) {
    views_.reserve(arguments_.inputs.size() + arguments_.outputs.size());
    for (const tw_buffer*& input : arguments_.inputs) reverse(input);
    for (const tw_buffer*& output : arguments_.outputs) reverse(output);
}

void ReversedArguments::reverse(const tw_buffer*& buffer) {
    View& view = views_.emplace_back();
    view.buffer = *buffer;
    std::reverse_copy(buffer->dim, buffer->dim + buffer->dimensions, view.shape.begin());
    view.buffer.dim = view.shape.data();
    buffer = &view.buffer;
}

}  // namespace tilewright::core
