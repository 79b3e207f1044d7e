#include <png.h>

#include <bit>
#include <cstring>
#include <memory>
#include <new>

#include "cli/files/format.h"
#include "cli/files/image.h"
#include "cli/files/shape.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// libpng's default limit, which most other readers therefore have.
constexpr int longest_side = PNG_USER_WIDTH_MAX;
/// Deflate spends at least two bits on a run of 258 bytes.
constexpr int64_t best_compression = 1032;

/// Owns libpng's state. Errors unwind through libpng, whose frames hold nothing to release.
class PngCodec {
public:
    enum Direction : uint8_t { reading, writing };

    PngCodec(std::string path, Direction direction)
        : path_(std::move(path)), direction_(direction) {
        const auto create = direction == reading ? png_create_read_struct : png_create_write_struct;
        // Warnings concern metadata, such as colour profiles, that is not used here.
        png = create(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
        if (png == nullptr) throw std::bad_alloc();
        info = png_create_info_struct(png);
    }
    ~PngCodec() {
        if (direction_ == reading) {
            png_destroy_read_struct(&png, &info, nullptr);
        } else {
            png_destroy_write_struct(&png, &info);
        }
    }
    PngCodec(const PngCodec&) = delete;
    PngCodec& operator=(const PngCodec&) = delete;

    png_structp png = nullptr;
    png_infop info = nullptr;

private:
    [[noreturn]] static void on_error(png_structp png, png_const_charp message) {
        const auto& codec = *static_cast<const PngCodec*>(png_get_error_ptr(png));
        fail_run({codec.path_}, "cannot {} the PNG: {}",
                 codec.direction_ == reading ? "read" : "write", message);
    }

    std::string path_;
    Direction direction_;
};

void take_bytes(png_structp png, png_bytep to, size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (rest.size() < count) png_error(png, "the file is truncated");
    std::memcpy(to, rest.data(), count);
    rest.remove_prefix(count);
}

void put_bytes(png_structp png, png_bytep from, size_t count) {
    static_cast<ReplacementFile*>(png_get_io_ptr(png))->write(from, count);
}

void use_native_byte_order(png_structp png) {
    if (std::endian::native == std::endian::little) png_set_swap(png);
}

Raster raster_in(const PngCodec& codec) {
    return {UInt(png_get_bit_depth(codec.png, codec.info)),
            static_cast<int>(png_get_image_width(codec.png, codec.info)),
            static_cast<int>(png_get_image_height(codec.png, codec.info)),
            png_get_channels(codec.png, codec.info)};
}

Orientation orientation_in(const PngCodec& codec) {
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(codec.png, codec.info, &size, &exif);
    return exif_orientation({reinterpret_cast<const char*>(exif), size});
}

Buffer<> read_png(const std::string& path, std::string_view bytes) {
    const PngCodec codec(path, PngCodec::reading);
    std::string_view rest = bytes;
    png_set_read_fn(codec.png, &rest, take_bytes);
    png_set_user_limits(codec.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(codec.png, codec.info);
    const Raster packed = raster_in(codec);
    const int64_t most_bits = std::ssize(bytes) * best_compression * 8;
    check_claimed_size(path, packed, most_bits / (packed.type.bits() * packed.channels));

    png_set_expand(codec.png);
    use_native_byte_order(codec.png);
    const int passes = png_set_interlace_handling(codec.png);
    png_read_update_info(codec.png, codec.info);
    const Raster raster = raster_in(codec);
    const Orientation orientation = orientation_in(codec);
    Buffer<> image = allocate_image(path, raster, orientation);

    // Each pass of an interlaced file adds to the rows of the passes before it.
    const int kept = passes > 1 ? raster.height : 1;
    const auto rows = std::make_unique_for_overwrite<uint8_t[]>(kept * raster.row_bytes());
    for (int pass = 1; pass <= passes; ++pass) {
        for (int y = 0; y < raster.height; ++y) {
            uint8_t* row = &rows[y % kept * raster.row_bytes()];
            png_read_row(codec.png, row, nullptr);
            if (pass == passes) store_row(image, orientation, y, row);
        }
    }
    png_read_end(codec.png, nullptr);
    return image;
}

void check_png(const std::string& path, Type type, const std::vector<int>& sizes) {
    if (type != UInt(8) && type != UInt(16)) {
        fail_run({path},
                 "cannot write {} as PNG, which holds u8 or u16\n"
                 "  write a .npy file instead, or cast the output in the program",
                 type.to_string());
    }
    check_picture(path, type, sizes, longest_side);
}

void write_png(ReplacementFile& file, const Buffer<>& image) {
    constexpr int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                    PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const Raster raster = raster_of(image.type(), sizes_of(image));
    const PngCodec codec(file.path(), PngCodec::writing);
    png_set_write_fn(codec.png, &file, put_bytes, [](png_structp) {});
    png_set_IHDR(codec.png, codec.info, raster.width, raster.height, raster.type.bits(),
                 colour_types[raster.channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec.png, codec.info);
    use_native_byte_order(codec.png);

    std::vector<uint8_t> row(raster.row_bytes());
    for (int y = 0; y < raster.height; ++y) {
        load_row(image, y, row.data());
        png_write_row(codec.png, row.data());
    }
    png_write_end(codec.png, nullptr);
}

}  // namespace

const Format png_format = {"\x89PNG\r\n\x1a\n", true, read_png, check_png, write_png};

}  // namespace tilewright::core
