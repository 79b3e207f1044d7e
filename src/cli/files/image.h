// What PNG and JPEG share: files hold rows of interleaved samples, and buffers hold planes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tilewright/buffer.h"

namespace tilewright::core {

/// How the rows and columns of a file map to the upright picture. The mirrors apply first.
struct Orientation {
    bool mirror_x = false;
    bool mirror_y = false;
    bool transpose = false;
};

/// `exif` starts at its TIFF header. Like viewers, this takes damaged metadata to mean upright.
Orientation exif_orientation(std::string_view exif);

/// The pixels as a file stores them. Samples are u8 or u16.
struct Raster {
    Type type;
    int width = 0;
    int height = 0;
    int channels = 1;

    size_t row_bytes() const { return static_cast<size_t>(width) * channels * type.bytes(); }
};

/// Refuses a header that claims too many pixels: more than the limit, or than `most_pixels`, which
/// is what the file's length allows at the format's best compression.
void check_claimed_size(const std::string& path, const Raster& raster, int64_t most_pixels);

/// The planes of the upright picture, for `store_row` to fill.
Buffer<> allocate_image(const std::string& path, const Raster& raster, Orientation orientation);
void store_row(Buffer<>& image, Orientation orientation, int y, const uint8_t* row);

/// Refuses an array that is not a picture with at most `longest_side` pixels each way.
Raster check_picture(const std::string& path, Type type, const std::vector<int>& sizes,
                     int longest_side);
Raster raster_of(Type type, const std::vector<int>& sizes);
void load_row(const Buffer<>& image, int y, uint8_t* row);

}  // namespace tilewright::core
