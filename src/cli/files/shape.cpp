#include "cli/files/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace tilewright::core {

Buffer<> allocate_array(const SourceLocation& where, Type type, const std::vector<int>& sizes) {
    int64_t stride = 1;
    for (const int size : sizes) {
        if (stride > INT32_MAX) {
            fail_run(where, "{} is too large: the limit for a stride is {} elements",
                     describe_shape(type, sizes), INT32_MAX);
        }
        stride *= std::max(size, 1);
    }
    try {
        return {type, sizes};
    } catch (const RuntimeError&) {
        fail_run(where, "there is not enough memory for {}", describe_shape(type, sizes));
    }
}

Buffer<> with_channel_axis(const Buffer<>& grey) {
    Buffer<> image(grey.type(), {grey.width(), grey.height(), 1});
    std::memcpy(image.data(), grey.data(), grey.size_in_bytes());
    return image;
}

std::vector<int> sizes_of(const Buffer<>& array) {
    std::vector<int> sizes(array.dimensions());
    for (int d = 0; d < array.dimensions(); ++d) sizes[d] = array.dim(d).extent();
    return sizes;
}

bool is_dense(const Buffer<>& array) {
    if (array.number_of_elements() == 0) return true;
    int64_t stride = 1;
    for (int d = 0; d < array.dimensions(); ++d) {
        if (array.dim(d).extent() > 1 && array.dim(d).stride() != stride) return false;
        stride *= array.dim(d).extent();
    }
    return true;
}

std::string describe_sizes(const std::vector<int>& sizes) {
    return fmt::format("{}", fmt::join(sizes, "x"));
}

std::string describe_shape(Type type, const std::vector<int>& sizes) {
    return fmt::format("{}[{}]", type.to_string(), fmt::join(sizes, ", "));
}

}  // namespace tilewright::core
