#include <sys/mman.h>

#include <climits>
#include <memory>

#include "frontend/api/helpers.h"
#include "halide/HalideRuntime.h"

namespace tilewright {
namespace {

using testing::Each;
using testing::ElementsAre;

Buffer<int> numbered(int width, int height) {
    return Buffer<int>(width, height).fill([](int x, int y) { return (10 * y) + x; });
}

TEST(Buffer, StartsZeroedAlignedAndDense) {
    const Buffer<uint16_t> buffer(5, 3, 2, "photo");
    EXPECT_THAT(elements(buffer), testing::AllOf(testing::SizeIs(30), Each(0)));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % 64, 0U);
    EXPECT_EQ(buffer.dim(2).stride(), 15);
    EXPECT_EQ(buffer.size_in_bytes(), 60U);
    EXPECT_EQ(buffer.name(), "photo");
    EXPECT_EQ(buffer.raw_buffer()->type.bits, 16);
    EXPECT_THAT(elements(Buffer<float>::make_scalar().fill(2)), ElementsAre(2));
    EXPECT_THAT(elements(Buffer<int>(3, 0).copy()), ElementsAre());
}

TEST(Buffer, ViewsShareElementsAndOutliveTheirSource) {
    const Buffer<int> crop = numbered(4, 3).cropped(0, 1, 2).cropped(1, 1, 2);
    EXPECT_EQ(crop.left(), 1);
    EXPECT_THAT(elements(crop), ElementsAre(11, 12, 21, 22));
    EXPECT_THAT(elements(crop.transposed(0, 1)), ElementsAre(11, 21, 12, 22));
    crop.sliced(0, 2).fill(7);
    EXPECT_THAT(elements(crop), ElementsAre(11, 7, 21, 7));
}

TEST(Buffer, CopiesKeepCoordinatesAndLayout) {
    auto pixels = Buffer<uint8_t>::make_interleaved(4, 2, 3);
    pixels.set_min(-1, 5);
    pixels.fill([](int x, int y, int c) { return x + y + c; });
    const Buffer<uint8_t> copy = pixels.cropped(0, 0, 2).copy();
    pixels.fill(0);
    EXPECT_EQ(copy(1, 6, 2), 9);
    EXPECT_EQ(copy.dim(0).stride(), 3);
    EXPECT_EQ(copy.dim(1).stride(), 6);
    EXPECT_EQ(copy.dim(2).stride(), 1);

    Buffer<int> corner(2, 2);
    corner.set_min(2, 1);
    corner.copy_from(numbered(3, 3));
    EXPECT_THAT(elements(corner), ElementsAre(12, 0, 22, 0));
}

TEST(Buffer, WrapsMemoryWithAnyStrides) {
    int memory[] = {0, 1, 2, 3, 4, 5};
    const tw_dimension shape[] = {{0, 3, -2, 0}, {7, 2, 0, 0}};
    const Buffer<int> view(memory + 5, 2, shape);
    EXPECT_THAT(elements(view), ElementsAre(5, 3, 1, 5, 3, 1));
    EXPECT_EQ(elements(view.copy()), elements(view));
    EXPECT_EQ(Buffer<const int>(memory, 2, 3)(1, 2), 5);
    EXPECT_EQ(Buffer<int>(*view.raw_buffer())(1, 8), 3);
}

TEST(Buffer, WrapsCArraysAndHalidesShapes) {
    int grid[2][3] = {{0, 1, 2}, {3, 4, 5}};
    EXPECT_EQ(Buffer<int>(grid).width(), 3);
    EXPECT_EQ(Buffer<const int>(grid, "grid")(0, 1), 3);
    EXPECT_THAT(elements(Buffer<int>(grid[1])), ElementsAre(3, 4, 5));
    EXPECT_EQ(Buffer<int>(grid[1], {1, 2}).height(), 2);
    const halide_dimension_t column[] = {{0, 2, 3}};
    EXPECT_THAT(elements(Buffer<int>(&grid[0][1], 1, column)), ElementsAre(1, 4));
}

TEST(Buffer, ChangesShapeInPlaceOrAsViews) {
    Buffer<int> b({4, 3, 2}, {2, 0, 1});
    b.fill([](int i, int j, int k) { return (100 * i) + (10 * j) + k; });
    EXPECT_EQ(b.stride(0), 2);
    EXPECT_EQ(b.copy_to_planar().stride(0), 1);
    EXPECT_EQ(b.copy_to_planar().copy_to_interleaved()(3, 2, 1), 321);
    EXPECT_EQ(Buffer<float>::make_with_shape_of(b).stride(2), 1);
    EXPECT_EQ(b.transposed({2, 0, 1})(2, 1, 3), 321);
    EXPECT_EQ(b.embedded(1, 7)(3, 7, 2, 1), 321);
    EXPECT_EQ(b.translated({10, 20})(13, 22, 1), 321);
    const Buffer<int> same = b;
    b.crop({{1, 2}, {2, 1}});
    b.slice(1);
    EXPECT_THAT(elements(same), ElementsAre(120, 220, 121, 221));
    EXPECT_TRUE(same.contains(2, 1) && !same.contains(0));
    EXPECT_THROW(b.crop({{1, 1}, {0, 3}}), RuntimeError);
    EXPECT_EQ(b.width(), 2);
    EXPECT_THROW(b.transpose({0, 0}), RuntimeError);
    EXPECT_THROW(b.for_each_value([](int, int) {}, Buffer<int>(1, 1)), RuntimeError);
    EXPECT_TRUE(Buffer<float16_t>(2).fill(float16_t(1.5)).all_equal(float16_t(1.5)));
}

TEST(Buffer, AViewKeepsTheOwnerOfForeignMemory) {
    auto memory = std::make_shared<std::vector<int>>(4, 9);
    const std::weak_ptr<void> watch = memory;
    Buffer<int> view = Buffer<int>(*Buffer<int>(memory->data(), 4).raw_buffer(), "", memory, true)
                           .cropped(0, 1, 2);
    memory.reset();
    EXPECT_THAT(elements(view), ElementsAre(9, 9));
    EXPECT_THROW(view.copy_from(Buffer<int>(4)), RuntimeError);
    view = {};
    EXPECT_TRUE(watch.expired());
}

TEST(Buffer, ReachesPastFourGibibytes) {
    constexpr size_t bytes = size_t{5} << 30;
    void* memory = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ASSERT_NE(memory, MAP_FAILED);
    const Buffer<uint8_t> big(static_cast<uint8_t*>(memory), 1 << 20, 5 << 10);
    EXPECT_EQ(&big(big.right(), big.bottom()), big.data() + bytes - 1);
    EXPECT_EQ(big.sliced(1, 4096).data(), big.data() + (size_t{4} << 30));
    EXPECT_EQ(big.number_of_elements(), bytes);
    munmap(memory, bytes);
}

TEST(Buffer, RefusesBadShapesAndTypes) {
    const Buffer<> untyped(UInt(8), 4, 4);
    EXPECT_EQ(untyped.as<uint8_t>().data(), untyped.data());
    EXPECT_ERROR_HERE(untyped.as<float>(), "u8 is used as a buffer of f32");
    EXPECT_THROW(Buffer<int>(-1), RuntimeError);
    EXPECT_THROW(Buffer<int>(int64_t{1} << 32), RuntimeError);
    EXPECT_THROW(Buffer<int>(1 << 16, 1 << 16, 2), RuntimeError);
    EXPECT_THROW(Buffer<double>(INT_MAX, INT_MAX), RuntimeError);
    EXPECT_THROW(Buffer<int>(std::vector<int>(17, 1)), RuntimeError);
    EXPECT_THROW(Buffer<int>(nullptr, 3), RuntimeError);
    EXPECT_THROW(Buffer<int>().width(), RuntimeError);
    EXPECT_THROW(untyped.dim(2), RuntimeError);
    EXPECT_THROW(untyped.cropped(0, 2, 3), RuntimeError);
    EXPECT_THROW(numbered(2, 2).set_min(INT_MAX), RuntimeError);
    EXPECT_THROW(numbered(2, 2).for_each_element([](int) {}), RuntimeError);
}

TEST(Buffer, ChecksTheRankThatItsTypeStates) {
    using Plane = Buffer<int, 2>;
    using Volume = Buffer<void, 3>;
    const Plane plane = numbered(3, 2);
    const Buffer<const int, 1> row = plane.copy().sliced(1, 1);
    EXPECT_THAT(elements(Buffer<int>(row.copy())), ElementsAre(10, 11, 12));
    EXPECT_TRUE((Buffer<>(plane).as<int, 2>().same_as(plane)));
    EXPECT_EQ(Volume::make_interleaved(UInt(8), 4, 5, 3).channels(), 3);
    EXPECT_FALSE(Plane(Buffer<>()).defined());
    static_assert(!std::is_convertible_v<Plane, Volume>);

    EXPECT_ERROR_HERE(const Volume wrong = numbered(3, 2), "2 dimensions is used as one with 3");
    const Realization line(Buffer<int>(4));
    EXPECT_ERROR_HERE(const Plane wrong = line, "is used as one with 2");
    const tw_buffer& raw = *line[0].raw_buffer();
    EXPECT_THROW(Plane(4).fill(0), RuntimeError);
    EXPECT_THROW(Plane({4, 4, 4}).fill(0), RuntimeError);
    EXPECT_THROW(Plane(Int(32), 4).fill(0), RuntimeError);
    EXPECT_THROW(Plane(plane.data(), 6).fill(0), RuntimeError);
    EXPECT_THROW(Plane(plane.data(), std::vector{6}).fill(0), RuntimeError);
    EXPECT_THROW(Plane(plane.data(), 1, raw.dim).fill(0), RuntimeError);
    EXPECT_THROW(Plane(raw).fill(0), RuntimeError);
}

}  // namespace
}  // namespace tilewright
