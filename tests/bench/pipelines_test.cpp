// That the pipelines compute what they are named for. Two compilers could agree on a wrong one.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "all_pipelines.h"
#include "data.h"

namespace bench {
namespace {

/// Sets each element of the first two dimensions of `picture`, in every plane.
template <typename T, typename Value>
void paint(const Buffer<T>& picture, const Value& value) {
    T* element = picture.data();
    const int planes = picture.dimensions() > 2 ? picture.channels() : 1;
    for (int c = 0; c < planes; ++c) {
        for (int y = 0; y < picture.height(); ++y) {
            for (int x = 0; x < picture.width(); ++x) *element++ = value(x, y, c);
        }
    }
}

/// The interpreter's output, of the picture's shape and type.
template <typename T, typename... Settings>
Buffer<T> interpreted(const Buffer<T>& picture, Func (*pipeline)(const ImageParam&, Settings...),
                      Settings... settings) {
    ImageParam input(picture.type(), picture.dimensions(), "input");
    input.set(picture);
    Buffer<T> output = picture.copy();
    Pipeline(pipeline(input, settings...)).interpret(output);
    return output;
}

TEST(BenchPipelines, TheMaxFilterSpreadsAPointIntoADisc) {
    constexpr int radius = 5;
    ImageParam input(Float(32), 3, "input");
    const Buffer<float> picture(14, 15, 1);
    picture(3, 12, 0) = 1;
    input.set(picture);
    const Buffer<float> spread = max_filter(input, radius).realize({14, 15, 1});
    for (int y = 0; y < 15; ++y) {
        for (int x = 0; x < 14; ++x) {
            const bool is_inside = (x - 3) * (x - 3) + (y - 12) * (y - 12) <= radius * radius;
            EXPECT_EQ(spread(x, y, 0), is_inside ? 1 : 0) << x << ", " << y;
        }
    }
}

TEST(BenchPipelines, TheMedianFilterEqualsSorting) {
    const Buffer<uint8_t> picture(24, 20, 1), expected(24, 20, 1);
    fill_randomly(picture);
    paint(expected, [&](int x, int y, int c) {
        std::vector<uint8_t> window(25);
        for (int i = 0; i < 25; ++i) {
            window[i] =
                picture(std::clamp(x + i % 5 - 2, 0, 23), std::clamp(y + i / 5 - 2, 0, 19), c);
        }
        std::ranges::sort(window);
        return window[12];
    });
    EXPECT_EQ(first_difference(interpreted(picture, median_filter), expected, 0), std::nullopt);
}

TEST(BenchPipelines, CannyThinsAStrongStepAndDropsALoneWeakOne) {
    const Buffer<uint8_t> picture(24, 4), expected(24, 4);
    paint(picture, [](int x, int, int) { return x < 8 ? 0 : x < 16 ? 128 : 176; });
    paint(expected, [](int x, int, int) { return x == 7 ? 255 : 0; });
    EXPECT_EQ(first_difference(interpreted(picture, canny, 2), expected, 0), std::nullopt);
}

TEST(BenchPipelines, LucasKanadeFindsAShift) {
    const Buffer<float> frames(24, 24, 2);
    paint(frames, [](int x, int y, int frame) {
        return std::sin(0.25 * (x - 1.25 * frame)) + std::sin(0.3 * (y + 0.5 * frame));
    });
    const Buffer<float> flow = interpreted(frames, lucas_kanade, 3);
    EXPECT_NEAR(flow(12, 12, 0), 1.25, 0.02);
    EXPECT_NEAR(flow(12, 12, 1), -0.5, 0.02);
}

TEST(BenchPipelines, TheWaveletLeavesAFlatPictureInItsCoarsestBand) {
    const Buffer<float> picture(21, 12), expected(21, 12);
    paint(picture, [](int, int, int) { return 1.5f; });
    paint(expected, [](int x, int y, int) { return x < 6 && y < 3 ? 1.0f : 0.0f; });
    EXPECT_EQ(first_difference(interpreted(picture, wavelet, 2), expected, 1e-5f), std::nullopt);
}

TEST(BenchPipelines, KMeansFindsTheMeansOfDistinctClusters) {
    const Buffer<uint8_t> picture(16, 16, 3), expected(16, 16, 3);
    paint(picture, [](int x, int y, int c) { return 16 * x + c + 4 * (y % 2); });
    paint(expected, [](int x, int, int c) { return 16 * x + c + 2; });
    EXPECT_EQ(first_difference(interpreted(picture, k_means, 2), expected, 0), std::nullopt);
}

}  // namespace
}  // namespace bench
