// jpeglib.h uses FILE and size_t without declaring them.
#include <cstdio>

#include <jerror.h>
#include <jpeglib.h>

#include "cli/files/format.h"
#include "cli/files/image.h"
#include "cli/files/shape.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr int quality = 95;
constexpr int exif_marker = JPEG_APP0 + 1;
/// Huffman coding spends at least one bit on each block of 8x8 pixels.
constexpr int64_t most_pixels_per_byte = 8 * DCTSIZE2;

/// Unwinds through libjpeg, whose frames hold nothing to release.
[[noreturn]] void on_error(j_common_ptr state) {
    char message[JMSG_LENGTH_MAX];
    state->err->format_message(state, message);
    fail_run({*static_cast<const std::string*>(state->client_data)}, "cannot {} the JPEG: {}",
             state->is_decompressor ? "read" : "write",
             state->err->msg_code == JWRN_JPEG_EOF ? "the file is truncated" : message);
}

/// libjpeg only warns of lost pixels, and fills them with grey.
void on_message(j_common_ptr state, int level) {
    const bool is_warning = level < 0;
    if (!is_warning) return;
    switch (state->err->msg_code) {
    // Cameras write these oddities into whole pictures.
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL: return;
    default: on_error(state);
    }
}

/// Owns libjpeg's state for reading or for writing.
template <typename State>
class JpegCodec : public State {
public:
    explicit JpegCodec(std::string path) : State{}, path_(std::move(path)) {
        this->err = jpeg_std_error(&errors_);
        this->client_data = &path_;
        errors_.error_exit = on_error;
        errors_.emit_message = on_message;
    }
    ~JpegCodec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
    JpegCodec(const JpegCodec&) = delete;
    JpegCodec& operator=(const JpegCodec&) = delete;

private:
    std::string path_;
    jpeg_error_mgr errors_{};
};

Orientation orientation_in(const jpeg_decompress_struct& state) {
    constexpr std::string_view label("Exif\0\0", 6);
    for (auto* marker = state.marker_list; marker != nullptr; marker = marker->next) {
        const std::string_view data(reinterpret_cast<char*>(marker->data), marker->data_length);
        if (data.starts_with(label)) return exif_orientation(data.substr(label.size()));
    }
    return {};
}

Buffer<> read_jpeg(const std::string& path, std::string_view bytes) {
    JpegCodec<jpeg_decompress_struct> codec(path);
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    jpeg_save_markers(&codec, exif_marker, UINT16_MAX);
    jpeg_read_header(&codec, TRUE);
    if (codec.out_color_space != JCS_GRAYSCALE && codec.out_color_space != JCS_RGB) {
        fail_run({path},
                 "the JPEG holds {}, whose colours depend on a profile\n"
                 "  convert it to RGB in an image editor",
                 codec.out_color_space == JCS_CMYK ? "CMYK" : "neither grey nor RGB");
    }
    const Raster raster = {UInt(8), static_cast<int>(codec.image_width),
                           static_cast<int>(codec.image_height), codec.num_components};
    check_claimed_size(path, raster,
                       codec.arith_code ? INT64_MAX : std::ssize(bytes) * most_pixels_per_byte);

    const Orientation orientation = orientation_in(codec);
    Buffer<> image = allocate_image(path, raster, orientation);
    std::vector<uint8_t> samples(raster.row_bytes());
    uint8_t* row = samples.data();
    jpeg_start_decompress(&codec);
    for (int y = 0; y < raster.height; ++y) {
        jpeg_read_scanlines(&codec, &row, 1);
        store_row(image, orientation, y, row);
    }
    jpeg_finish_decompress(&codec);
    return image;
}

void check_jpeg(const std::string& path, Type type, const std::vector<int>& sizes) {
    if (type != UInt(8)) {
        fail_run({path},
                 "cannot write {} as JPEG, which holds u8\n"
                 "  write a {} file instead, or cast the output in the program",
                 type.to_string(), type == UInt(16) ? ".png" : ".npy");
    }
    const int channels = check_picture(path, type, sizes, JPEG_MAX_DIMENSION).channels;
    if (channels != 1 && channels != 3) {
        fail_run({path},
                 "cannot write {} channels as JPEG, which has no alpha\n"
                 "  write a .png file instead",
                 channels);
    }
}

void write_jpeg(ReplacementFile& file, const Buffer<>& image) {
    const Raster raster = raster_of(image.type(), sizes_of(image));
    JpegCodec<jpeg_compress_struct> codec(file.path());
    jpeg_create_compress(&codec);
    jpeg_stdio_dest(&codec, file.stream());
    codec.image_width = raster.width;
    codec.image_height = raster.height;
    codec.input_components = raster.channels;
    codec.in_color_space = raster.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, quality, TRUE);
    // By default colour is kept at half the resolution.
    codec.comp_info[0].h_samp_factor = 1;
    codec.comp_info[0].v_samp_factor = 1;

    std::vector<uint8_t> samples(raster.row_bytes());
    uint8_t* row = samples.data();
    jpeg_start_compress(&codec, TRUE);
    for (int y = 0; y < raster.height; ++y) {
        load_row(image, y, row);
        jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
}

}  // namespace

const Format jpeg_format = {"\xff\xd8\xff", true, read_jpeg, check_jpeg, write_jpeg};

}  // namespace tilewright::core
