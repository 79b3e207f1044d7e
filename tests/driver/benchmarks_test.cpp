// The benchmark pipelines, with no directives, against the interpreter and against plain loops.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "driver/harness.h"
#include "pipelines/pyramid.h"
#include "pipelines/stencil3d.h"

namespace tilewright {
namespace {

using core::same;
using core::with_noise;

class Stencil3d : public testing::Test {
protected:
    ImageParam input{Float(32), 3, "volume"};
    Func stencil = bench::stencil3d(input);
    const Target target = get_host_target();

    Stencil3d() {
        const Region cube{{0, 1024}, {0, 1024}, {0, 1024}};
        input.set_estimates(cube);
        stencil.set_estimates(cube);
    }

    /// Where the target has FMA, each product but the second is fused into the sum.
    testing::AssertionResult equals_plain_loop(const Buffer<float>& result,
                                               const Buffer<float>& volume) const {
        const bool fused = target.has_feature(Target::AVX2);
        const auto add = [&](float sum, float weight, float value) {
            return fused ? std::fma(weight, value, sum) : (weight * value) + sum;
        };
        const int n = volume.width();
        const auto c = [n, data = volume.data()](int x, int y, int z) {
            const auto inside = [&](int v) -> int64_t { return std::clamp(v, 1, n - 1); };
            return data[inside(x) + (n * (inside(y) + (n * inside(z))))];
        };
        const float* actual = result.data();
        for (int z = 0; z < n; ++z) {
            for (int y = 0; y < n; ++y) {
                for (int x = 0; x < n; ++x) {
                    float sum = add(0.2F * c(x, y - 1, z), 0.1F, c(x - 1, y, z));
                    sum = add(add(sum, 0.1F, c(x, y, z - 1)), 0.2F, c(x + 1, y, z));
                    sum = add(add(sum, 0.2F, c(x, y + 1, z)), 0.2F, c(x, y, z + 1));
                    if (*actual++ == add(sum, 0.1F, c(x, y, z))) continue;
                    return testing::AssertionFailure() << "at " << x << ", " << y << ", " << z;
                }
            }
        }
        return testing::AssertionSuccess();
    }
};

TEST_F(Stencil3d, EqualsTheInterpreterAtSmallAndOddSizes) {
    for (const std::vector<int>& size : std::vector<std::vector<int>>{{2, 2, 2},
                                                                      {3, 5, 7},
                                                                      {17, 2, 9},
                                                                      {19, 33, 3},
                                                                      {67, 11, 13},
                                                                      {131, 3, 67},
                                                                      {9, 131, 5}}) {
        input.set(with_noise(Buffer<float>(size)));
        EXPECT_TRUE(same(stencil.realize(size, target), stencil.interpret(size, target)))
            << testing::PrintToString(size);
    }
}

TEST_F(Stencil3d, EqualsAPlainLoopAndAllocatesLittle) {
    for (const int n : {255, 256, 512}) {
        const Buffer<float> volume = with_noise(Buffer<float>(n, n, n));
        input.set(volume);
        tw_scratch_trim();
        const Buffer<float> result = stencil.realize({n, n, n}, target);
        EXPECT_LT(tw_scratch_held(), static_cast<int64_t>(volume.size_in_bytes() / 100)) << n;
        EXPECT_TRUE(equals_plain_loop(result, volume)) << n;
    }
}

/// The coordinates of a level of the pyramid, both ends included.
struct Area {
    int left, right, top, bottom;

    Area coarser() const {
        return {(left >> 1) - 1, (right >> 1) + 1, (top >> 1) - 1, (bottom >> 1) + 1};
    }
    Area finer() const {
        return {(2 * left) - 1, (2 * right) + 1, (2 * top) - 1, (2 * bottom) + 1};
    }
};

/// A formula's values over an area, saturated to bytes.
class Level {
public:
    template <typename Formula>
    Level(const Area& area, const Formula& formula) : area_(area) {
        for (int y = area.top; y <= area.bottom; ++y) {
            std::vector<uint8_t>& row = rows_.emplace_back();
            for (int x = area.left; x <= area.right; ++x) {
                row.push_back(std::clamp(formula(x, y), 0, 255));
            }
        }
    }

    int operator()(int x, int y) const { return rows_.at(y - area_.top).at(x - area_.left); }

    int reduced(int x, int y) const {
        int sum = 8;
        for (const int j : {-1, 0, 1}) {
            for (const int i : {-1, 0, 1}) {
                sum += (2 - std::abs(i)) * (2 - std::abs(j)) * (*this)((2 * x) + i, (2 * y) + j);
            }
        }
        return sum / 16;
    }

    int enlarged(int x, int y) const {
        const Level& f = *this;
        const int near_x = x >> 1;
        const int near_y = y >> 1;
        const int far_x = x % 2 == 0 ? near_x - 1 : near_x + 1;
        const int far_y = y % 2 == 0 ? near_y - 1 : near_y + 1;
        const int sides = f(far_x, near_y) + f(near_x, far_y);
        return ((9 * f(near_x, near_y)) + (3 * sides) + f(far_x, far_y) + 8) / 16;
    }

private:
    Area area_;
    std::vector<std::vector<uint8_t>> rows_;
};

Buffer<uint8_t> plain_pyramid(const Buffer<uint8_t>& photo, int depth) {
    const Area whole{0, photo.right(), 0, photo.bottom()};
    std::vector<Area> shown{whole};
    for (int i = 0; i < depth; ++i) shown.push_back(shown.back().coarser());
    std::vector<Area> read{shown.back()};
    for (int i = 0; i < depth; ++i) read.insert(read.begin(), read.front().finer());

    std::vector<Level> gaussian;
    gaussian.reserve(depth + 1);
    gaussian.emplace_back(read[0], [&](int x, int y) -> int {
        return photo(std::clamp(x, 0, whole.right), std::clamp(y, 0, whole.bottom));
    });
    for (int i = 1; i <= depth; ++i) {
        const Level& finer = gaussian.back();
        gaussian.emplace_back(read[i], [&](int x, int y) { return finer.reduced(x, y); });
    }
    Level rebuilt(shown[depth], [&](int x, int y) { return gaussian[depth](x, y) + 25; });
    for (int i = depth - 1; i >= 0; --i) {
        const Level detail(shown[i], [&](int x, int y) {
            return gaussian[i](x, y) - gaussian[i + 1].enlarged(x, y) + 128;
        });
        rebuilt = Level(shown[i],
                        [&](int x, int y) { return rebuilt.enlarged(x, y) + detail(x, y) - 128; });
    }
    return photo.copy().fill([&](int x, int y) { return rebuilt(x, y); });
}

/// Without estimates each size gets a schedule of its own. With them, one schedule serves all.
void check_pyramid(int depth, bool estimated) {
    ImageParam input(UInt(8), 2, "photo");
    Func pyramid = bench::pyramid(input, depth);
    if (estimated) pyramid.set_estimates({{0, 3840}, {0, 2160}});
    for (const std::vector<int>& size : std::vector<std::vector<int>>{{1, 1},
                                                                      {2, 1},
                                                                      {1, 2},
                                                                      {3, 3},
                                                                      {16, 16},
                                                                      {33, 17},
                                                                      {5, 63},
                                                                      {64, 7},
                                                                      {257, 130},
                                                                      {1023, 511},
                                                                      {3840, 2160},
                                                                      {3839, 541}}) {
        SCOPED_TRACE(testing::PrintToString(size));
        const Buffer<uint8_t> photo = with_noise(Buffer<uint8_t>(size));
        input.set(photo);
        const Buffer<uint8_t> result = pyramid.realize(size);
        EXPECT_TRUE(same(result, plain_pyramid(photo, depth)));
        if (photo.number_of_elements() > 1000) continue;
        EXPECT_TRUE(same(result, pyramid.interpret(size)));
    }
}

TEST(Pyramid, IsBitExactAtDepth2) {
    check_pyramid(2, true);
    check_pyramid(2, false);
}

TEST(Pyramid, IsBitExactAtDepth4) {
    check_pyramid(4, true);
    check_pyramid(4, false);
}

TEST(Pyramid, BrightensMidTonesBy25AtDepth2) {
    Buffer<uint8_t> photo = with_noise(Buffer<uint8_t>(641, 479));
    photo.fill([&](int x, int y) { return 64 + (photo(x, y) / 2); });
    ImageParam input(UInt(8), 2, "photo");
    input.set(photo);
    const Buffer<uint8_t> result = bench::pyramid(input, 2).realize({641, 479});
    EXPECT_TRUE(core::follows(result, [&](int x, int y) { return photo(x, y) + 25; }));
}

}  // namespace
}  // namespace tilewright
