#include "cli/files/array_file.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <list>

#include "cli/files/format.h"
#include "cli/files/mapped_file.h"
#include "cli/files/shape.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

const Format& format_for_name(const std::string& path) {
    std::string extension = std::filesystem::path(path).extension();
    std::ranges::transform(extension, extension.begin(),
                           [](unsigned char c) { return std::tolower(c); });
    if (extension == ".png") return png_format;
    if (extension == ".jpg" || extension == ".jpeg") return jpeg_format;
    if (extension == ".npy") return npy_format;
    fail_run({path}, "cannot tell which format to write\n  end the name in .png, .jpg or .npy");
}

}  // namespace

ArrayFile read_array_file(const std::string& path) {
    const MappedFile file(path);
    const std::string_view bytes = file.bytes();
    for (const Format* format : {&png_format, &jpeg_format, &npy_format}) {
        if (bytes.starts_with(format->signature)) {
            return {format->read(path, bytes), format->is_image};
        }
        if (format->signature.starts_with(bytes)) fail_run({path}, "the file is truncated");
    }
    fail_run({path}, "this is not a PNG, JPEG or .npy file\n  convert it to one of those formats");
}

void check_array_file(const std::string& path, Type type, const std::vector<int>& sizes) {
    format_for_name(path).check(path, type, sizes);
    // Removed at once, so that an interrupt during the work leaves nothing behind.
    const ReplacementFile trial(path);
}

void write_array_file(const std::string& path, const Buffer<>& array) {
    write_array_files({{path, array}});
}

void write_array_files(const std::vector<std::pair<std::string, Buffer<>>>& arrays) {
    std::list<ReplacementFile> files;
    for (const auto& [path, array] : arrays) {
        ensure(is_dense(array), "only dense arrays are written");
        const Format& format = format_for_name(path);
        format.check(path, array.type(), sizes_of(array));
        format.write(files.emplace_back(path), array);
    }
    for (ReplacementFile& file : files) file.commit();
}

}  // namespace tilewright::core
