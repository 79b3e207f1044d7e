// The header-only buffer, and the layouts that answer bounds queries.
#include <gmock/gmock.h>

#include <bit>

#include "halide/HalideBuffer.h"
#include "runtime/buffers.h"
#include "runtime/message.h"

namespace tilewright::runtime {
namespace {

using Halide::Runtime::Buffer;
using testing::ElementsAre;
using testing::HasSubstr;

static_assert(sizeof(halide_buffer_t) == sizeof(tw_buffer));
static_assert(offsetof(halide_buffer_t, dim) == offsetof(tw_buffer, dim));
static_assert(offsetof(halide_buffer_t, type) == offsetof(tw_buffer, type));
static_assert(halide_type_of<const bool>() == halide_type_t(halide_type_uint, 1));
static_assert(!std::is_convertible_v<Buffer<const int>, Buffer<int>>);
static_assert(!std::is_convertible_v<Buffer<int, 2>, Buffer<int, 3>>);

Buffer<int> numbered() {
    return Buffer<int>(2, 3, 4).fill([](int x, int y, int z) { return x + (10 * y) + (100 * z); });
}

std::vector<int> strides(const Buffer<const void>& buffer) {
    std::vector<int> all(buffer.dimensions());
    for (int d = 0; d < buffer.dimensions(); ++d) all[d] = buffer.stride(d);
    return all;
}

TEST(RuntimeBuffer, ViewsShareElementsAndKeepThemAlive) {
    const Buffer<int> part = numbered().cropped(1, 1, 2).translated(0, 5).sliced(2, 3);
    EXPECT_EQ(part(6, 2), 321);
    EXPECT_FALSE(part.contains(6, 0));
    EXPECT_EQ(part.embedded(1, 7)(5, 7, 1), 310);
    EXPECT_EQ(numbered().transposed({1, 2, 0})(3, 1, 2), 321);
    Buffer<int> whole = numbered();
    whole.sliced(0, 1).fill(-1);
    EXPECT_EQ(whole(1, 2, 3), -1);
    EXPECT_EQ(whole(0, 2, 3), 320);
}

TEST(RuntimeBuffer, HasTheLayoutThatIsAskedFor) {
    EXPECT_THAT(strides(Buffer<int>({2, 3, 4}, {1, 2, 0})), ElementsAre(12, 1, 3));
    const auto pixels = Buffer<uint8_t, 3>::make_interleaved(4, 5, 3).fill(1);
    EXPECT_THAT(strides(pixels.copy()), ElementsAre(3, 12, 1));
    EXPECT_THAT(strides(pixels.copy_to_planar()), ElementsAre(1, 4, 20));
    EXPECT_THAT(strides(Buffer<float>::make_with_shape_of(pixels)), ElementsAre(3, 12, 1));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(pixels.data()) % 128, 0);
    float table[2][3] = {{1, 2, 3}, {4, 5, 6}};
    EXPECT_EQ(Buffer<float>(table)(2, 1), 6);

    const halide_dimension_t backwards(0, 5, -2);
    Buffer<int> flipped(nullptr, 1, &backwards);
    EXPECT_TRUE(flipped.is_bounds_query());
    flipped.allocate();
    EXPECT_EQ(&flipped(4), flipped.begin());
    EXPECT_TRUE(flipped.fill(3).copy().all_equal(3));
}

TEST(RuntimeBuffer, VisitsAndCopiesByCoordinate) {
    Buffer<int> other({2, 3, 4}, {2, 0, 1});
    other.fill(0).copy_from(numbered().cropped(2, 1, 2));
    other.for_each_value([](int& a, int b) { a += b; }, numbered());
    EXPECT_EQ(other(1, 2, 2), 442);
    EXPECT_EQ(other(1, 2, 3), 321);
    int visits = 0;
    other.for_each_element([&](int, int) { ++visits; });
    other.for_each_element([&](const int* at) { visits += 100 * at[0]; });
    Buffer<int>(0, 3).for_each_element([&](int, int) { visits = 0; });
    EXPECT_EQ(visits, 1206);
    EXPECT_EQ(Buffer<double>::make_scalar().fill(2)(), 2);
}

TEST(RuntimeBuffer, ThrowsWhenMisused) {
    const auto says = [](const char* cause) {
        return testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause));
    };
    const Buffer<> untyped = numbered();
    EXPECT_EQ((untyped.as<const int, 3>()(1, 1, 1)), 111);
    EXPECT_THAT([&] { return Buffer<float>(untyped); }, says("another type"));
    EXPECT_THAT([&] { return (untyped.as<int, 2>()); }, says("number of dimensions"));
    EXPECT_THAT([&] { return untyped.cropped(0, 1, 2); }, says("outside"));
    EXPECT_THAT([&] { return untyped.dim(3); }, says("no such dimension"));
    EXPECT_THAT([] { return Buffer<int>(-1); }, says("negative"));
    EXPECT_THAT([] { return Buffer<double>(INT32_MAX, INT32_MAX); }, says("out of memory"));
    EXPECT_THAT([] { Buffer<int>(nullptr, 2).fill(0); }, says("no memory"));
}

TEST(Layout, KeepsRequiredStridesAndPacksTheRest) {
    const auto laid_out = [](int64_t x, int64_t y, int64_t c, int64_t width = 10) {
        const int64_t report[] = {0, width, x, 0, 20, y, 0, 3, c};
        tw_dimension shape[3];
        if (!lay_out({shape, 3}, report)) return std::vector<int>();
        return std::vector{shape[0].stride, shape[1].stride, shape[2].stride};
    };
    EXPECT_THAT(laid_out(0, 0, 0), ElementsAre(1, 10, 200));
    EXPECT_THAT(laid_out(3, 0, 1), ElementsAre(3, 30, 1));
    EXPECT_THAT(laid_out(0, 0, 1), ElementsAre(3, 30, 1));
    EXPECT_THAT(laid_out(0, 16, 0), ElementsAre(1, 16, 320));
    EXPECT_THAT(laid_out(0, 0, 0, 1 << 30), ElementsAre());
    EXPECT_THAT(laid_out(0, 0, 0, int64_t{1} << 32), ElementsAre());
}

TEST(Message, FillsItsSlotsAtAnyLength) {
    const int64_t values[] = {-1, -1, std::bit_cast<int64_t>(0.5), 1};
    EXPECT_STREQ(Message("{i} {u} {{{f}}} {b} {{i}}", values).text(),
                 "-1 18446744073709551615 {0.500000} true {i}");
    for (size_t length = 505; length < 515; ++length) {
        const std::string text(length, 'x');
        EXPECT_EQ(Message((text + "{i}").c_str(), values, true).text(), text + "-1\n");
    }
}

}  // namespace
}  // namespace tilewright::runtime
