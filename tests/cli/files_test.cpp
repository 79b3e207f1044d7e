#include <cstdio>

#include <fmt/format.h>
#include <jpeglib.h>
#include <png.h>
#include <sys/resource.h>
#include <zlib.h>

#include <csignal>
#include <functional>

#include "cli/files/array_file.h"
#include "cli/files/shape.h"
#include "cli/inputs.h"
#include "cli/scratch.h"
#include "reference/interpreter.h"

namespace tilewright::core {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using Png = InScratchDirectory;
using Jpeg = InScratchDirectory;
using Npy = InScratchDirectory;
using Files = InScratchDirectory;
using Bytes = std::vector<uint8_t>;

Buffer<> decode(const std::string& bytes) {
    save("file", bytes);
    return read_array_file("file").array;
}

std::string error_of(const std::function<void()>& work) {
    try {
        work();
    } catch (const RuntimeError& error) {
        return error.what();
    }
    return "no error";
}

std::string refusal(const std::string& bytes) {
    const std::string message = error_of([&] { decode(bytes); });
    EXPECT_THAT(message, StartsWith("file: error: "));
    return message;
}

Buffer<> noise(Type type, const std::vector<int>& sizes) {
    Buffer<> array(type, sizes);
    fill_randomly(array, 1);
    return array;
}

void expect_same(const Buffer<>& actual, const Buffer<>& expected) {
    ASSERT_EQ(describe_shape(actual.type(), sizes_of(actual)),
              describe_shape(expected.type(), sizes_of(expected)));
    EXPECT_TRUE(is_dense(actual));
    EXPECT_EQ(first_difference(*actual.raw_buffer(), *expected.raw_buffer()), std::nullopt);
}

void expect_round_trip(const std::string& path, const Buffer<>& array) {
    write_array_file(path, array);
    expect_same(read_array_file(path).array, array);
}

std::string big_endian(uint32_t value, int bytes = 4) {
    std::string text;
    while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
    return text;
}

std::string chunk(const std::string& name, const std::string& data) {
    const std::string body = name + data;
    return big_endian(data.size()) + body +
           big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

struct PngFile {
    uint32_t width;
    uint32_t height;
    char depth;
    char colour_type;
    /// The bytes of each row, or of each row of each pass.
    std::vector<Bytes> rows;
    std::string chunks = {};
    char interlaced = 0;

    std::string bytes() const {
        Bytes filtered;
        for (const Bytes& row : rows) {
            filtered.push_back(PNG_FILTER_VALUE_NONE);
            filtered.insert(filtered.end(), row.begin(), row.end());
        }
        uLongf size = compressBound(filtered.size());
        std::string packed(size, 0);
        compress(reinterpret_cast<Bytef*>(packed.data()), &size, filtered.data(), filtered.size());
        const std::string header = big_endian(width) + big_endian(height) +
                                   std::string{depth, colour_type, 0, 0, interlaced};
        return "\x89PNG\r\n\x1a\n" + chunk("IHDR", header) + chunks +
               chunk("IDAT", packed.substr(0, size)) + chunk("IEND", "");
    }
};

void expect_png(const PngFile& file, const std::vector<int>& sizes, const Bytes& planes) {
    expect_same(decode(file.bytes()), array_of(sizes, planes));
}

/// Metadata whose second entry is the orientation.
std::string exif(int orientation, bool is_big_endian) {
    const auto number = [&](uint32_t value, int bytes) {
        const std::string text = big_endian(value, bytes);
        return is_big_endian ? text : std::string(text.rbegin(), text.rend());
    };
    const auto entry = [&](int tag, int value) {
        return number(tag, 2) + number(3, 2) + number(1, 4) + number(value, 2) + number(0, 2);
    };
    return (is_big_endian ? "MM" : "II") + number(42, 2) + number(8, 4) + number(2, 2) +
           entry(0x100, 3) + entry(0x112, orientation) + number(0, 4);
}

TEST_F(Png, ChannelsBecomePlanes) {
    expect_png({2, 2, 8, PNG_COLOR_TYPE_GRAY, {{1, 2}, {3, 4}}}, {2, 2}, {1, 2, 3, 4});
    expect_png({2, 1, 8, PNG_COLOR_TYPE_GA, {{1, 2, 3, 4}}}, {2, 1, 2}, {1, 3, 2, 4});
    expect_png({2, 1, 8, PNG_COLOR_TYPE_RGB, {{1, 2, 3, 4, 5, 6}}}, {2, 1, 3}, {1, 4, 2, 5, 3, 6});
    expect_png({1, 2, 8, PNG_COLOR_TYPE_RGBA, {{1, 2, 3, 0}, {5, 6, 7, 8}}}, {1, 2, 4},
               {1, 5, 2, 6, 3, 7, 0, 8});
}

TEST_F(Png, SixteenBitsAreKept) {
    const PngFile file = {2, 1, 16, PNG_COLOR_TYPE_GA, {{1, 2, 3, 4, 5, 6, 7, 8}}};
    expect_same(decode(file.bytes()), array_of<uint16_t>({2, 1, 2}, {0x102, 0x506, 0x304, 0x708}));
}

TEST_F(Png, NarrowGreyIsScaledToEightBits) {
    expect_png({3, 1, 1, PNG_COLOR_TYPE_GRAY, {{0b10100000}}}, {3, 1}, {255, 0, 255});
    expect_png({3, 1, 2, PNG_COLOR_TYPE_GRAY, {{0b01101100}}}, {3, 1}, {85, 170, 255});
    expect_png({3, 1, 4, PNG_COLOR_TYPE_GRAY, {{0x1f, 0x20}}}, {3, 1}, {17, 255, 34});
}

TEST_F(Png, PalettesAndTransparencyAreExpanded) {
    const std::string palette = chunk("PLTE", "\1\2\3\4\5\6");
    expect_png({2, 1, 1, PNG_COLOR_TYPE_PALETTE, {{0x80}}, palette}, {2, 1, 3}, {4, 1, 5, 2, 6, 3});
    expect_png({2, 1, 8, PNG_COLOR_TYPE_PALETTE, {{1, 0}}, palette + chunk("tRNS", "\7")},
               {2, 1, 4}, {4, 1, 5, 2, 6, 3, 255, 7});
    expect_png({2, 1, 8, PNG_COLOR_TYPE_GRAY, {{8, 9}}, chunk("tRNS", big_endian(9, 2))}, {2, 1, 2},
               {8, 9, 255, 0});
}

TEST_F(Png, InterlacedPassesAreJoined) {
    expect_png({3, 3, 8, PNG_COLOR_TYPE_GRAY, {{1}, {3}, {7, 9}, {2}, {8}, {4, 5, 6}}, "", 1},
               {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
}

TEST_F(Png, GammaAndBrokenProfilesAreIgnored) {
    const std::string chunks = chunk("gAMA", big_endian(100000)) + chunk("iCCP", "junk");
    expect_png({2, 1, 8, PNG_COLOR_TYPE_GRAY, {{10, 128}}, chunks}, {2, 1}, {10, 128});
}

TEST_F(Png, EachOrientationIsTurnedUpright) {
    const Bytes upright[] = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                             {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                             {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
    for (int value = 1; value <= 8; ++value) {
        SCOPED_TRACE(value);
        const std::string metadata = chunk("eXIf", exif(value, value % 2 == 0));
        expect_png({3, 2, 8, PNG_COLOR_TYPE_GRAY, {{1, 2, 3}, {4, 5, 6}}, metadata},
                   value <= 4 ? std::vector{3, 2} : std::vector{2, 3}, upright[value - 1]);
    }
}

TEST_F(Png, DamageIsRefused) {
    std::string flipped = PngFile{2, 1, 8, PNG_COLOR_TYPE_GRAY, {{1, 2}}}.bytes();
    flipped[flipped.find("IDAT") + 8] ^= 1;
    EXPECT_THAT(refusal(flipped), HasSubstr("cannot read the PNG"));
    EXPECT_THAT(refusal(PngFile{2, 2, 8, PNG_COLOR_TYPE_GRAY, {{1, 2}}}.bytes()),
                HasSubstr("Not enough image data"));
    EXPECT_THAT(refusal(PngFile{INT32_MAX, INT32_MAX, 16, PNG_COLOR_TYPE_RGBA, {{0}}}.bytes()),
                HasSubstr("too short for 2147483647x2147483647 pixels"));
    const std::string padding = chunk("paDd", std::string(300'000, 0));
    EXPECT_THAT(refusal(PngFile{40000, 40000, 1, PNG_COLOR_TYPE_GRAY, {{0}}, padding}.bytes()),
                HasSubstr("the limit is 1073741824"));
}

TEST_F(Png, WhatIsWrittenReadsBack) {
    for (const Type type : {UInt(8), UInt(16)}) {
        expect_round_trip("grey.png", noise(type, {7, 5}));
        for (const int c : {2, 3, 4}) expect_round_trip("colour.PNG", noise(type, {7, 5, c}));
    }
}

/// 32x16 pixels. Channel c is 40 + 60c in the left half, and 50 more in the right.
std::string jpeg_file(J_COLOR_SPACE space, int channels, bool progressive = false,
                      const std::string& metadata = "") {
    jpeg_compress_struct state{};
    jpeg_error_mgr errors{};
    state.err = jpeg_std_error(&errors);
    jpeg_create_compress(&state);
    std::FILE* file = std::fopen("made.jpg", "wb");
    jpeg_stdio_dest(&state, file);
    state.image_width = 32;
    state.image_height = 16;
    state.input_components = channels;
    state.in_color_space = space;
    jpeg_set_defaults(&state);
    jpeg_set_quality(&state, 100, TRUE);
    if (progressive) jpeg_simple_progression(&state);
    jpeg_start_compress(&state, TRUE);
    const std::string marker = "Exif\0\0"s + metadata;
    jpeg_write_marker(&state, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(marker.data()),
                      marker.size());
    Bytes samples;
    for (int i = 0; i < 32 * channels; ++i) {
        samples.push_back(40 + 60 * (i % channels) + 50 * (i / channels / 16));
    }
    uint8_t* row = samples.data();
    for (int y = 0; y < 16; ++y) jpeg_write_scanlines(&state, &row, 1);
    jpeg_finish_compress(&state);
    jpeg_destroy_compress(&state);
    std::fclose(file);
    return contents("made.jpg");
}

void expect_halves(const Buffer<>& image, const std::vector<int>& sizes) {
    ASSERT_EQ(sizes_of(image), sizes);
    const Bytes samples = elements<uint8_t>(image);
    for (int i = 0; i < std::ssize(samples); ++i) {
        const int expected = 40 + 60 * (i / (32 * 16)) + 50 * (i % 32 / 16);
        ASSERT_NEAR(samples[i], expected, 2) << i;
    }
}

TEST_F(Jpeg, GreyColourAndProgressiveAreRead) {
    for (const bool progressive : {false, true}) {
        expect_halves(decode(jpeg_file(JCS_GRAYSCALE, 1, progressive)), {32, 16});
        expect_halves(decode(jpeg_file(JCS_RGB, 3, progressive)), {32, 16, 3});
    }
}

TEST_F(Jpeg, OrientationIsApplied) {
    const Buffer<> image = decode(jpeg_file(JCS_RGB, 3, false, exif(8, true)));
    ASSERT_THAT(sizes_of(image), ElementsAre(16, 32, 3));
    EXPECT_NEAR(elements<uint8_t>(image).front(), 90, 2);
    EXPECT_NEAR(elements<uint8_t>(image).back(), 160, 2);
}

TEST_F(Jpeg, HarmlessOdditiesAreAccepted) {
    for (const std::string& metadata :
         {exif(9, true), exif(6, true).substr(0, 27), "MM\0*\xff\xff\xff\xff"s}) {
        expect_halves(decode(jpeg_file(JCS_RGB, 3, false, metadata)), {32, 16, 3});
    }
    std::string padded = jpeg_file(JCS_RGB, 3);
    padded.insert(padded.size() - 2, 20, 0);
    expect_halves(decode(padded + "a video"), {32, 16, 3});
}

TEST_F(Jpeg, CmykAndDamageAreRefused) {
    EXPECT_THAT(refusal(jpeg_file(JCS_CMYK, 4)), AllOf(HasSubstr("CMYK"), HasSubstr("to RGB")));
    std::string file = jpeg_file(JCS_RGB, 3);
    const size_t size = file.find("\xff\xc0") + 5;
    EXPECT_THAT(refusal(file.replace(size, 2, big_endian(64, 2))), HasSubstr("premature end"));
    EXPECT_THAT(refusal(file.replace(size, 4, big_endian(65000 * 0x10001U))),
                HasSubstr("too short for 65000x65000 pixels"));
}

TEST_F(Jpeg, WhatIsWrittenReadsBack) {
    write_array_file("grey.jpg", decode(jpeg_file(JCS_GRAYSCALE, 1)));
    expect_halves(read_array_file("grey.jpg").array, {32, 16});
    write_array_file("colour.JPEG", decode(jpeg_file(JCS_RGB, 3)));
    expect_halves(read_array_file("colour.JPEG").array, {32, 16, 3});
}

std::string npy_file(const std::string& dictionary, const std::string& data, char version = 1) {
    const std::string length = big_endian(dictionary.size(), version == 1 ? 2 : 4);
    return "\x93NUMPY"s + version + '\0' + std::string(length.rbegin(), length.rend()) +
           dictionary + data;
}

std::string header(const std::string& type, const std::string& shape, bool fortran = false) {
    return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                       fortran ? "True" : "False", shape);
}

TEST_F(Npy, EveryVersionAndOrderGivesTheSameArray) {
    const Buffer<> expected = array_of<uint16_t>({3, 2}, {1, 2, 3, 4, 5, 6});
    for (const char version : {1, 2, 3}) {
        expect_same(decode(npy_file(header("<u2", "2, 3"), "\1\0\2\0\3\0\4\0\5\0\6\0"s, version)),
                    expected);
    }
    expect_same(decode(npy_file(header(">u2", "2, 3"), "\0\1\0\2\0\3\0\4\0\5\0\6"s)), expected);
    expect_same(decode(npy_file(header(">u2", "2, 3", true), "\0\1\0\4\0\2\0\5\0\3\0\6"s)),
                expected);
    expect_same(decode(npy_file(header("|i1", "2, 3, 2", true), "agciekbhdjfl")),
                decode(npy_file(header("|i1", "2, 3, 2"), "abcdefghijkl")));
}

TEST_F(Npy, OtherWritersHeadersAreRead) {
    const char* dictionary = R"({"shape":(2L,1L),"fortran_order" : False,"descr":"u1"})";
    expect_same(decode(npy_file(dictionary, "\7\6")), array_of<uint8_t>({1, 2}, {7, 6}));
}

TEST_F(Npy, FloatsAndBoolsKeepTheirMeaning) {
    expect_same(decode(npy_file(header(">f4", ""), "\x3f\xc0\0\0"s)), array_of<float>({}, {1.5}));
    expect_same(decode(npy_file(header("|b1", "3,"), "\0\1\xff"s)),
                array_of<bool>({3}, {false, true, true}));
}

TEST_F(Npy, WhatIsWrittenReadsBack) {
    const std::vector<int> shapes[] = {{}, {0}, {5}, {3, 0, 2}, {4, 3, 2}, std::vector(16, 1)};
    for (const Type type : {Bool(), UInt(8), UInt(16), UInt(32), UInt(64), Int(8), Int(16), Int(32),
                            Int(64), Float(16), Float(32), Float(64)}) {
        for (const auto& sizes : shapes) expect_round_trip("array.npy", noise(type, sizes));
    }
}

TEST_F(Npy, TheHeaderIsAsNumPyWritesIt) {
    write_array_file("array.npy", array_of<int16_t>({2}, {1, -1}));
    std::string dictionary = header("<i2", "2,");
    dictionary.insert(dictionary.size() - 1, 128 - 10 - dictionary.size(), ' ');
    EXPECT_EQ(contents("array.npy"), npy_file(dictionary, "\1\0\xff\xff"s));
}

TEST_F(Npy, BadHeadersAreRefused) {
    const std::pair<std::string, const char*> cases[] = {
        {header("<f16", "1,"), "astype()"},
        {header("|O", "1,"), "dtype, \"O\","},
        {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}", "records"},
        {"{'descr': '<f4', 'shape': (1,)}", "no valid 'fortran_order'"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape': (1,", "no valid 'shape'"},
        {header("<f4", "-1,"), "no valid 'shape'"},
        {header("<f4", "3,"), "takes 12 bytes, and there are 8"},
        {header("<f4", "99999999999,"), "limit of 2147483647"},
        {header("<f8", "1073741824, 1073741824, 1073741824"), "truncated"},
        {header("<f4", fmt::format("{}", fmt::join(std::vector(17, 1), ","))), "limit of 16"},
    };
    for (const auto& [dictionary, cause] : cases) {
        EXPECT_THAT(refusal(npy_file(dictionary, "12345678")), HasSubstr(cause));
    }
    EXPECT_THAT(refusal(npy_file(header("<f4", ""), "1234", 4)), HasSubstr("version 4"));
}

TEST_F(Files, EveryTruncationIsRefused) {
    for (const std::string& whole :
         {PngFile{2, 1, 8, PNG_COLOR_TYPE_GRAY, {{1, 2}}}.bytes(), jpeg_file(JCS_RGB, 3),
          jpeg_file(JCS_GRAYSCALE, 1, true), npy_file(header("<f4", "2,"), "12345678")}) {
        for (size_t size = 1; size < whole.size(); ++size) {
            ASSERT_THAT(refusal(whole.substr(0, size)), HasSubstr("truncated")) << size;
        }
    }
}

TEST_F(Files, OtherThingsAreRefused) {
    EXPECT_THAT(refusal(""), HasSubstr("empty"));
    EXPECT_THAT(refusal("GIF89a"), HasSubstr("not a PNG, JPEG or .npy file"));
    EXPECT_THAT(error_of([] { read_array_file("absent.png"); }),
                AllOf(StartsWith("absent.png: "), HasSubstr("No such file")));
    EXPECT_THAT(error_of([] { read_array_file("."); }), HasSubstr("directory"));
}

TEST_F(Files, ContentDecidesTheFormat) {
    save("photo.png", jpeg_file(JCS_RGB, 3));
    expect_halves(read_array_file("photo.png").array, {32, 16, 3});
}

TEST_F(Files, ImpossibleOutputsAreRefused) {
    const auto check = [](const char* path, Type type, const std::vector<int>& sizes) {
        return error_of([&] { check_array_file(path, type, sizes); });
    };
    fs::create_directory("folder.png");
    fs::create_symlink("loop.png", "loop.png");
    EXPECT_THAT(check("a.npy", BFloat(16), {2}), HasSubstr("no type for bf16"));
    EXPECT_THAT(check("a.png", Float(32), {2, 2}), HasSubstr("cannot write f32 as PNG"));
    EXPECT_THAT(check("a.png", UInt(8), {2}), HasSubstr("[x, y] or [x, y, c]"));
    EXPECT_THAT(check("a.png", UInt(8), {2, 2, 5}), HasSubstr("1 to 4 channels"));
    EXPECT_THAT(check("a.png", UInt(8), {0, 2}), HasSubstr("at least one pixel"));
    EXPECT_THAT(check("a.jpg", UInt(16), {2, 2}), HasSubstr("write a .png"));
    EXPECT_THAT(check("a.jpg", UInt(8), {2, 2, 4}), HasSubstr("no alpha"));
    EXPECT_THAT(check("a.jpg", UInt(8), {70000, 2}), HasSubstr("at most 65500"));
    EXPECT_THAT(check("a.gif", UInt(8), {2, 2}), HasSubstr(".png, .jpg or .npy"));
    EXPECT_THAT(check("absent/a.png", UInt(8), {2, 2}), HasSubstr("directory does not exist"));
    EXPECT_THAT(check("folder.png", UInt(8), {2, 2}), HasSubstr("it is a directory"));
    EXPECT_THAT(check("loop.png", UInt(8), {2, 2}), HasSubstr("symbolic links"));
    EXPECT_EQ(check("a.png", UInt(8), {2, 2}), "no error");
    EXPECT_THAT(files_here(), ElementsAre("folder.png", "loop.png"));
}

TEST_F(Files, AFailedWriteKeepsTheOldFile) {
    const Buffer<> image = noise(UInt(8), {200, 200});
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small = {1000, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    for (const char* path : {"a.jpg", "a.npy", "a.png"}) {
        save(path, "precious");
        setrlimit(RLIMIT_FSIZE, &small);
        const std::string message = error_of([&] { write_array_file(path, image); });
        setrlimit(RLIMIT_FSIZE, &usual);
        EXPECT_THAT(message, StartsWith(path + ": error: cannot write"s));
        EXPECT_EQ(contents(path), "precious");
    }
    std::signal(SIGXFSZ, handler);
    EXPECT_THAT(files_here(), ElementsAre("a.jpg", "a.npy", "a.png"));
}

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
    const fs::perms secret = fs::perms::owner_read | fs::perms::owner_write;
    save("real.npy", "old");
    fs::permissions("real.npy", secret);
    fs::create_directory("links");
    fs::create_symlink("../real.npy", "links/link.npy");
    expect_round_trip("links/link.npy", noise(Int(32), {3}));
    EXPECT_TRUE(fs::is_symlink("links/link.npy"));
    EXPECT_EQ(fs::status("real.npy").permissions(), secret);
}

}  // namespace
}  // namespace tilewright::core
