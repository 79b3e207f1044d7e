#include "runtime/buffers.h"

namespace tilewright::runtime {
namespace {

__extension__ using Wide = __int128;

/// Both ends are included.
struct Addresses {
    Wide lo;
    Wide hi;
};

Span<const tw_dimension> dimensions(const tw_buffer& buffer) {
    return {buffer.dim, buffer.dimensions};
}

int64_t step(const tw_dimension& dim) {
    return magnitude(int64_t{dim.stride});
}

int64_t stride_in_bytes(const tw_buffer& buffer, const tw_dimension& dim) {
    return int64_t{dim.stride} * ((buffer.type.bits + 7) / 8);
}

/// With a `period`, up to multiples of it.
Addresses addresses(const tw_buffer& buffer, int64_t period = 0) {
    const Wide host = reinterpret_cast<uintptr_t>(buffer.host);
    Addresses range = {host, host + ((buffer.type.bits - 1) / 8)};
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
    const Addresses first = addresses(a, period);
    const Addresses second = addresses(b, period);
    if (first.hi - first.lo >= period || second.hi - second.lo >= period) return false;
    const int64_t remainder = static_cast<int64_t>(second.lo - first.lo) % period;
    const int64_t start = remainder < 0 ? remainder + period : remainder;
    return start > first.hi - first.lo && start + (second.hi - second.lo) < period;
}

/// The smallest stride at which `extent` coordinates stay clear of the dimensions that have theirs.
int64_t free_stride(Span<tw_dimension> shape, int64_t extent) {
    int64_t stride = 1;
    for (size_t pass = 0; pass < shape.size(); ++pass) {
        for (const tw_dimension& dim : shape) {
            if (stride <= INT32_MAX && stride * larger(extent, 1) > step(dim))
                stride = larger(stride, step(dim) * dim.extent);
        }
    }
    return stride;
}

}  // namespace

bool is_empty(const tw_buffer& buffer) {
    bool is = false;
    for (const tw_dimension& dim : dimensions(buffer)) is |= dim.extent == 0;
    return is;
}

bool is_valid(const tw_dimension& dim) {
    return dim.extent >= 0 && dim.min <= INT32_MAX - dim.extent;
}

bool has_distinct_elements(const tw_buffer& buffer) {
    for (const tw_dimension& dim : dimensions(buffer)) {
        Wide reach = 0;
        for (const tw_dimension& other : dimensions(buffer)) {
            if (&other != &dim && step(other) <= step(dim))
                reach += Wide{step(other)} * (other.extent - 1);
        }
        if (dim.extent > 1 && step(dim) <= reach) return false;
    }
    return true;
}

bool may_overlap(const tw_buffer& a, const tw_buffer& b) {
    const Addresses first = addresses(a);
    const Addresses second = addresses(b);
    if (first.hi < second.lo || second.hi < first.lo) return false;
    bool is_apart = false;
    for (const tw_dimension& dim : dimensions(a))
        is_apart |= dim.stride != 0 && alternate(a, b, magnitude(stride_in_bytes(a, dim)));
    return !is_apart;
}

bool lay_out(Span<tw_dimension> shape, const int64_t* report) {
    for (tw_dimension& dim : shape) {
        const int64_t values[] = {report[0], larger(report[1], 0), report[2]};
        for (const int64_t value : values) {
            if (value < INT32_MIN || value > INT32_MAX) return false;
        }
        dim = {static_cast<int32_t>(values[0]), static_cast<int32_t>(values[1]),
               static_cast<int32_t>(values[2]), 0};
        report += 3;
    }
    for (tw_dimension& dim : shape) {
        if (dim.stride != 0) continue;
        const int64_t stride = free_stride(shape, dim.extent);
        if (stride > INT32_MAX) return false;
        dim.stride = static_cast<int32_t>(stride);
    }
    return true;
}

}  // namespace tilewright::runtime
