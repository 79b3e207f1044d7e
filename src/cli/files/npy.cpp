// NumPy's format: a signature, a version, a Python dictionary and the elements. NumPy's last axis
// is dimension 0 here.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "cli/files/format.h"
#include "cli/files/shape.h"
#include "program/program.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr std::string_view signature = "\x93NUMPY";
constexpr size_t data_alignment = 64;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = native_order == '<' ? '>' : '<';
constexpr Type element_types[] = {Bool(),  UInt(8), UInt(16), UInt(32),  UInt(64),  Int(8),
                                  Int(16), Int(32), Int(64),  Float(16), Float(32), Float(64)};

struct Header {
    Type type;
    bool swapped = false;
    bool fortran_order = false;
    /// Dimension 0 first.
    std::vector<int> sizes;
};

/// NumPy's name for a type, without the byte order: "f4".
std::string type_code(Type type) {
    return fmt::format("{}{}", type.is_bool() ? 'b' : type.to_string()[0], type.bytes());
}

[[noreturn]] void damaged(const std::string& path, std::string_view key) {
    fail_run({path}, "the .npy header is damaged: it has no valid '{}'", key);
}

std::string_view take(const std::string& path, std::string_view& rest, size_t count) {
    if (rest.size() < count) fail_run({path}, "the file is truncated within its .npy header");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
}

/// Skips spaces, then `token` if that is next.
bool accept(std::string_view& text, std::string_view token) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with(token)) return false;
    text.remove_prefix(token.size());
    return true;
}

/// The dictionary from the value of `key` onwards.
std::string_view value_of(const std::string& path, std::string_view dictionary,
                          std::string_view key) {
    const size_t at = dictionary.find(key);
    if (at == std::string_view::npos) damaged(path, key);
    std::string_view text = dictionary.substr(at + key.size());
    if (!(accept(text, "'") || accept(text, "\"")) || !accept(text, ":")) damaged(path, key);
    return text;
}

void parse_type(const std::string& path, std::string_view text, Header& header) {
    if (accept(text, "[")) {
        fail_run({path}, "the array holds records\n  save each field as an array of its own");
    }
    if (!accept(text, "'") && !accept(text, "\"")) damaged(path, "descr");
    std::string_view code = text.substr(0, text.find_first_of("'\""));
    header.swapped = code.starts_with(foreign_order);
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    const auto* type = std::ranges::find(element_types, code, type_code);
    if (type == std::end(element_types)) {
        fail_run({path},
                 "the array's dtype, {:?}, is not bool, an integer, or a float of up to 64 bits\n"
                 "  convert it in NumPy with astype()",
                 code.substr(0, 16));
    }
    header.type = *type;
}

std::vector<int> parse_shape(const std::string& path, std::string_view text) {
    if (!accept(text, "(")) damaged(path, "shape");
    std::vector<int> sizes;
    while (!accept(text, ")")) {
        int size = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
        if (error == std::errc::result_out_of_range) {
            fail_run({path}, "an axis of the array is longer than the limit of {}", INT32_MAX);
        }
        if (error != std::errc() || size < 0) damaged(path, "shape");
        if (sizes.size() == max_rank) {
            fail_run({path}, "the array has more axes than the limit of {}", max_rank);
        }
        sizes.insert(sizes.begin(), size);
        text.remove_prefix(end - text.data());
        accept(text, "L");  // As Python 2 wrote long integers.
        accept(text, ",");
    }
    return sizes;
}

Header take_header(const std::string& path, std::string_view& rest) {
    take(path, rest, signature.size());
    const int version = static_cast<uint8_t>(take(path, rest, 2)[0]);
    if (version < 1 || version > 3) {
        fail_run({path}, "this is version {} of .npy, and only 1 to 3 can be read", version);
    }
    size_t length = 0;
    int shift = 0;
    for (const char byte : take(path, rest, version == 1 ? 2 : 4)) {
        length |= size_t{static_cast<uint8_t>(byte)} << shift;
        shift += 8;
    }
    const std::string_view dictionary = take(path, rest, length);

    Header header;
    parse_type(path, value_of(path, dictionary, "descr"), header);
    std::string_view order = value_of(path, dictionary, "fortran_order");
    header.fortran_order = accept(order, "True");
    if (!header.fortran_order && !accept(order, "False")) damaged(path, "fortran_order");
    header.sizes = parse_shape(path, value_of(path, dictionary, "shape"));
    return header;
}

void check_length(const std::string& path, const Header& header, size_t available) {
    // A double cannot overflow here, and is exact for any length that a file has.
    double needed = header.type.bytes();
    for (const int size : header.sizes) needed *= size;
    if (needed > static_cast<double>(available)) {
        fail_run({path}, "the file is truncated: {} takes {:.0f} bytes, and there are {}",
                 describe_shape(header.type, header.sizes), needed, available);
    }
}

/// Fills dimensions `d` and up of `array` from elements that have the last dimension innermost.
template <size_t bytes>
const char* scatter(const tw_buffer& array, int d, uint8_t* to, const char* from) {
    const auto step = static_cast<ptrdiff_t>(array.dim[d].stride * bytes);
    for (int i = 0; i < array.dim[d].extent; ++i) {
        if (d + 1 < array.dimensions) {
            from = scatter<bytes>(array, d + 1, to + i * step, from);
        } else {
            std::memcpy(to + i * step, from, bytes);
            from += bytes;
        }
    }
    return from;
}

void copy_fortran_order(const tw_buffer& array, int bytes, std::string_view from) {
    constexpr std::array scatters = {scatter<1>, scatter<2>, scatter<4>, scatter<8>};
    scatters[std::countr_zero(static_cast<unsigned>(bytes))](array, 0, array.host, &from.front());
}

Buffer<> read_npy(const std::string& path, std::string_view bytes) {
    const Header header = take_header(path, bytes);
    check_length(path, header, bytes.size());
    Buffer<> array = allocate_array({path}, header.type, header.sizes);
    if (array.number_of_elements() == 0) return array;

    const int width = header.type.bytes();
    uint8_t* const begin = array.raw_buffer()->host;
    uint8_t* const end = begin + array.size_in_bytes();
    if (header.fortran_order && array.dimensions() > 1) {
        copy_fortran_order(*array.raw_buffer(), width, bytes);
    } else {
        std::memcpy(begin, bytes.data(), end - begin);
    }
    if (header.swapped) {
        for (uint8_t* at = begin; at != end; at += width) std::reverse(at, at + width);
    }
    // NumPy takes any byte but 0 as true, and generated code only 1.
    if (header.type.is_bool()) std::transform(begin, end, begin, [](uint8_t b) { return b != 0; });
    return array;
}

void check_npy(const std::string& path, Type type, const std::vector<int>& /*sizes*/) {
    if (std::ranges::count(element_types, type) != 0) return;
    fail_run({path}, "NumPy has no type for {}\n  cast the output to f32", type.to_string());
}

void write_npy(ReplacementFile& file, const Buffer<>& array) {
    const std::vector<int> sizes = sizes_of(array);
    std::string dictionary =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                    array.type().bytes() == 1 ? '|' : native_order, type_code(array.type()),
                    fmt::join(sizes.rbegin(), sizes.rend(), ", "), sizes.size() == 1 ? "," : "");
    // Two bytes each hold the version and the length, and a newline ends the header.
    const size_t unpadded = signature.size() + 4 + dictionary.size() + 1;
    dictionary.append(data_alignment - unpadded % data_alignment, ' ').push_back('\n');

    std::string header(signature);
    header +=
        {1, 0, static_cast<char>(dictionary.size()), static_cast<char>(dictionary.size() >> 8)};
    header += dictionary;
    file.write(header.data(), header.size());
    file.write(array.raw_buffer()->host, array.number_of_elements() * array.type().bytes());
}

}  // namespace

const Format npy_format = {signature, false, read_npy, check_npy, write_npy};

}  // namespace tilewright::core
