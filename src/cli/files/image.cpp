#include "cli/files/image.h"

#include <cstring>

#include "cli/files/shape.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr int64_t pixel_limit = int64_t{1} << 30;

/// Steps are in bytes.
template <size_t bytes>
void copy_samples(uint8_t* to, ptrdiff_t to_step, const uint8_t* from, ptrdiff_t from_step,
                  int count) {
    for (int i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, bytes);
}

auto sample_copier(Type type) {
    return type.bytes() == 1 ? copy_samples<1> : copy_samples<2>;
}

ptrdiff_t byte_stride(const Buffer<>& image, int d) {
    if (d >= image.dimensions()) return 0;
    return static_cast<ptrdiff_t>(image.dim(d).stride()) * image.type().bytes();
}

int channels_of(const Buffer<>& image) {
    return image.dimensions() == 3 ? image.dim(2).extent() : 1;
}

}  // namespace

Orientation exif_orientation(std::string_view exif) {
    constexpr size_t orientation_tag = 0x112;
    constexpr size_t entry_bytes = 12;
    // What the values 1 to 8 mean.
    constexpr Orientation meanings[] = {
        {false, false, false}, {true, false, false}, {true, true, false}, {false, true, false},
        {false, false, true},  {false, true, true},  {true, true, true},  {true, false, true},
    };
    const bool big_endian = exif.starts_with("MM");
    const auto number = [&](size_t at, size_t bytes) {
        size_t value = 0;
        for (size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i) {
            value = value << 8 | static_cast<uint8_t>(exif[at + (big_endian ? i : bytes - 1 - i)]);
        }
        return value;
    };

    const size_t directory = number(4, 4);
    for (size_t i = 0; i < number(directory, 2); ++i) {
        const size_t entry = directory + 2 + i * entry_bytes;
        const size_t value = number(entry + 8, 2);
        if (number(entry, 2) == orientation_tag && value >= 1 && value <= std::size(meanings)) {
            return meanings[value - 1];
        }
    }
    return {};
}

void check_claimed_size(const std::string& path, const Raster& raster, int64_t most_pixels) {
    const int64_t pixels = int64_t{raster.width} * raster.height;
    if (pixels > most_pixels) {
        fail_run({path}, "the file is truncated or damaged: it is too short for {}x{} pixels",
                 raster.width, raster.height);
    }
    if (pixels > pixel_limit) {
        fail_run({path}, "the image has {}x{} pixels, and the limit is {} in all\n  use .npy",
                 raster.width, raster.height, pixel_limit);
    }
}

Buffer<> allocate_image(const std::string& path, const Raster& raster, Orientation orientation) {
    std::vector<int> sizes = {raster.width, raster.height};
    if (orientation.transpose) std::swap(sizes[0], sizes[1]);
    if (raster.channels > 1) sizes.push_back(raster.channels);
    return allocate_array({path}, raster.type, sizes);
}

void store_row(Buffer<>& image, Orientation orientation, int y, const uint8_t* row) {
    const int along = orientation.transpose ? 1 : 0;
    const int across = 1 - along;
    const int width = image.dim(along).extent();
    if (orientation.mirror_y) y = image.dim(across).extent() - 1 - y;

    uint8_t* first = image.raw_buffer()->host + y * byte_stride(image, across);
    ptrdiff_t step = byte_stride(image, along);
    if (orientation.mirror_x) {
        first += (width - 1) * step;
        step = -step;
    }
    const int bytes = image.type().bytes();
    const int channels = channels_of(image);
    for (int c = 0; c < channels; ++c) {
        sample_copier(image.type())(first + c * byte_stride(image, 2), step, row + c * bytes,
                                    channels * bytes, width);
    }
}

Raster check_picture(const std::string& path, Type type, const std::vector<int>& sizes,
                     int longest_side) {
    const auto refuse = [&](std::string_view rule) {
        fail_run({path}, "cannot write {} as an image, which {}\n  write a .npy file instead",
                 describe_shape(type, sizes), rule);
    };
    if (sizes.size() != 2 && sizes.size() != 3) refuse("is [x, y] or [x, y, c]");
    const Raster raster = raster_of(type, sizes);
    if (raster.channels < 1 || raster.channels > 4) refuse("has 1 to 4 channels");
    if (raster.width < 1 || raster.height < 1) refuse("has at least one pixel");
    if (raster.width > longest_side || raster.height > longest_side) {
        refuse(fmt::format("has at most {} pixels each way in this format", longest_side));
    }
    return raster;
}

Raster raster_of(Type type, const std::vector<int>& sizes) {
    return {type, sizes[0], sizes[1], sizes.size() == 3 ? sizes[2] : 1};
}

void load_row(const Buffer<>& image, int y, uint8_t* row) {
    const uint8_t* first = image.raw_buffer()->host + y * byte_stride(image, 1);
    const int bytes = image.type().bytes();
    const int channels = channels_of(image);
    for (int c = 0; c < channels; ++c) {
        sample_copier(image.type())(row + c * bytes, channels * bytes,
                                    first + c * byte_stride(image, 2), byte_stride(image, 0),
                                    image.dim(0).extent());
    }
}

}  // namespace tilewright::core
