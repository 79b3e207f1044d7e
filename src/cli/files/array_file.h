// Arrays in PNG, JPEG and .npy files. docs/command-line.md describes what each format holds.
#pragma once

#include <string>
#include <vector>

#include "tilewright/buffer.h"

namespace tilewright::core {

struct ArrayFile {
    /// Dense, with dimension 0 innermost. A grey image is [x, y] and any other [x, y, c].
    Buffer<> array;
    bool is_image = false;
};

/// The file's content, not its name, gives the format.
ArrayFile read_array_file(const std::string& path);

/// Refuses what `write_array_file` would refuse, so that no work is spent on it.
void check_array_file(const std::string& path, Type type, const std::vector<int>& sizes);

/// The extension gives the format. `array` is dense, with dimension 0 innermost. A failure leaves
/// an existing file as it was.
void write_array_file(const std::string& path, const Buffer<>& array);
/// Replaces no file until all have been written.
void write_array_files(const std::vector<std::pair<std::string, Buffer<>>>& arrays);

}  // namespace tilewright::core
