#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <span>

#include "program/validate.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

std::span<const tw_dimension> dimensions(const tw_buffer& buffer) {
    return {buffer.dim, static_cast<size_t>(buffer.dimensions)};
}

bool is_empty(const tw_buffer& buffer) {
    return std::ranges::any_of(dimensions(buffer), [](const auto& d) { return d.extent == 0; });
}

void check_element(const Array& array, const tw_type& given) {
    const bool is_known = given.code <= Type::Float;
    const Type type(is_known ? static_cast<Type::Code>(given.code) : Type::Index, given.bits,
                    given.lanes);
    if (type == array.type) return;
    fail_run(array.where, "`{}` holds {}, but its buffer holds {}", array.name,
             array.type.to_string(), is_known ? type.to_string() : "an unsupported type");
}

void check_buffer(const Array& array, const tw_buffer* buffer) {
    if (!buffer) fail_run(array.where, "no buffer was given for `{}`", array.name);
    check_element(array, buffer->type);
    if (buffer->dimensions != array.rank()) {
        fail_run(array.where, "`{}` has {} dimension{}, but its buffer has {}", array.name,
                 array.rank(), array.rank() == 1 ? "" : "s", buffer->dimensions);
    }
    if (array.rank() > 0 && !buffer->dim) {
        fail_run(array.where, "the buffer for `{}` has no shape", array.name);
    }
    for (int d = 0; d < array.rank(); ++d) {
        const tw_dimension& dim = buffer->dim[d];
        if (dim.extent < 0 || dim.min > std::numeric_limits<int32_t>::max() - dim.extent) {
            fail_run(array.where,
                     "dimension {} of the buffer for `{}` has min {} and extent {}\n"
                     "  the extent must not be negative, and their sum must fit i32",
                     d, array.name, dim.min, dim.extent);
        }
    }
    if (!buffer->host && !is_empty(*buffer)) {
        fail_run(array.where, "the buffer for `{}` is not allocated", array.name);
    }
}

/// Whether each stride steps over all that the smaller strides reach.
bool has_distinct_elements(const tw_buffer& buffer) {
    std::array<tw_dimension, max_rank> storage{};
    const std::span sorted(storage.begin(),
                           std::ranges::copy(dimensions(buffer), storage.begin()).out);
    const auto step = [](const tw_dimension& dim) { return std::abs(int64_t{dim.stride}); };
    std::ranges::sort(sorted, {}, step);
    Wide reach = 0;
    for (const tw_dimension& dim : sorted) {
        if (dim.extent > 1 && step(dim) <= reach) return false;
        reach += Wide{step(dim)} * (dim.extent - 1);
    }
    return true;
}

int64_t stride_in_bytes(const tw_buffer& buffer, const tw_dimension& dim) {
    return int64_t{dim.stride} * ((buffer.type.bits + 7) / 8);
}

/// The addresses that a buffer spans. With a `period`, up to multiples of it.
Range addresses(const tw_buffer& buffer, int64_t period = 0) {
    const Wide host = reinterpret_cast<uintptr_t>(buffer.host);
    Range range = {host, host + ((buffer.type.bits - 1) / 8)};
    for (const tw_dimension& dim : dimensions(buffer)) {
        const int64_t stride = stride_in_bytes(buffer, dim);
        if (period != 0 && stride % period == 0) continue;
        (stride < 0 ? range.lo : range.hi) += Wide{stride} * (dim.extent - 1);
    }
    return range;
}

/// Two channels of an interleaved image, or its left and right halves, span the same addresses but
/// keep to different parts of each pixel or row.
bool alternate(const tw_buffer& a, const tw_buffer& b, int64_t period) {
    const Range first = addresses(a, period);
    const Range second = addresses(b, period);
    const Wide shift = floor_div<Wide>(second.lo - first.lo, period) * period;
    return second.lo - shift > first.hi && second.hi - shift < first.lo + period;
}

bool may_overlap(const tw_buffer& a, const tw_buffer& b) {
    const Range first = addresses(a);
    const Range second = addresses(b);
    if (first.hi < second.lo || second.hi < first.lo) return false;
    return std::ranges::none_of(dimensions(a), [&](const tw_dimension& dim) {
        return dim.stride != 0 && alternate(a, b, std::abs(stride_in_bytes(a, dim)));
    });
}

void check_parameters(const Program& program, const std::vector<Scalar>& values) {
    ensure(values.size() <= program.parameters.size(), "each value has a parameter");
    for (size_t i = 0; i < program.parameters.size(); ++i) {
        const Parameter& parameter = program.parameters[i];
        if (i >= values.size()) {
            fail_run(parameter.where, "no value was given for `{}`", parameter.name);
        }
        if (values[i].type != parameter.type) {
            fail_run(parameter.where, "`{}` is {}, but its value is {}", parameter.name,
                     parameter.type.to_string(), values[i].type.to_string());
        }
    }
}

}  // namespace

void check_arguments(const Program& program, const Arguments& arguments) {
    ensure(arguments.inputs.size() <= program.inputs.size(), "each buffer has an input");
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        check_buffer(program.inputs[i],
                     i < arguments.inputs.size() ? arguments.inputs[i] : nullptr);
    }
    check_parameters(program, arguments.parameters);
    const Stage& output = *program.outputs()[0];
    check_buffer(output, arguments.outputs[0]);
    if (is_empty(*arguments.outputs[0])) return;

    if (!has_distinct_elements(*arguments.outputs[0])) {
        fail_run(output.where,
                 "the strides of the buffer for `{}` let its elements overlap\n"
                 "  each stride must step over all that the smaller strides reach",
                 output.name);
    }
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        const tw_buffer& input = *arguments.inputs[i];
        if (is_empty(input) || !may_overlap(*arguments.outputs[0], input)) continue;
        fail_run(output.where,
                 "the buffers for the output `{}` and the input `{}` overlap\n"
                 "  write to a separate buffer",
                 output.name, program.inputs[i].name);
    }
}

}  // namespace tilewright::core
