#pragma once

#include <string>
#include <vector>

#include "tilewright/buffer.h"

namespace tilewright::core {

/// A dense array. If it is too large, the error is placed at `where`.
Buffer<> allocate_array(const SourceLocation& where, Type type, const std::vector<int>& sizes);

/// A dense grey image, [x, y], as [x, y, c] with one channel.
Buffer<> with_channel_axis(const Buffer<>& grey);

std::vector<int> sizes_of(const Buffer<>& array);

/// Whether the elements follow one another in memory, with dimension 0 innermost.
bool is_dense(const Buffer<>& array);

/// "640x480x3", as `--size` takes it.
std::string describe_sizes(const std::vector<int>& sizes);

/// "u8[640, 480, 3]".
std::string describe_shape(Type type, const std::vector<int>& sizes);

}  // namespace tilewright::core
