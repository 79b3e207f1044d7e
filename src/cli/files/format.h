#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/replacement_file.h"
#include "tilewright/buffer.h"

namespace tilewright::core {

/// A kind of file that holds one array. Each `path` is for messages only.
struct Format {
    /// The bytes that every such file starts with.
    std::string_view signature;
    bool is_image;
    Buffer<> (*read)(const std::string& path, std::string_view bytes);
    /// Refuses an array that the format cannot hold.
    void (*check)(const std::string& path, Type type, const std::vector<int>& sizes);
    /// `array` is dense and has passed `check`.
    void (*write)(ReplacementFile& file, const Buffer<>& array);
};

extern const Format png_format;
extern const Format jpeg_format;
extern const Format npy_format;

}  // namespace tilewright::core
