#include "machine/footprint.h"

#include <gmock/gmock.h>

#include "ir/simplify.h"
#include "machine/traffic.h"
#include "support_index.h"
#include "support_machine.h"

namespace tilewright::core {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

const Expr x = index_variable("x");
const Expr y = index_variable("y");

Footprint read_at(std::vector<Expr> coordinates) {
    return footprint_of(named(Op::Call, UInt(8), Symbol("a"), std::move(coordinates)),
                        std::vector{x, y});
}

/// The elements of a 1000x1000 array that a tile touches.
double touched(const Footprint& footprint, double width, double height) {
    return elements(footprint, std::vector{width, height}, std::vector{1000.0, 1000.0});
}

TEST(Footprint, OfAStencilIsTheTileAndItsHalo) {
    const Footprint stencil = hull(read_at({x - 1, y - 2}), read_at({x + 1, y + 2}));
    EXPECT_THAT(stencil, ElementsAre(FieldsAre(0, 1, -1, 1), FieldsAre(1, 1, -2, 2)));
    EXPECT_EQ(touched(stencil, 8, 4), 10 * 8);
    EXPECT_EQ(touched(stencil, 1000, 1), 1000 * 5);
    EXPECT_EQ(touched(identity_footprint(2), 8, 4), 32);
}

TEST(Footprint, FollowsStrideAndDilation) {
    EXPECT_EQ(touched(hull(read_at({2 * x}), read_at({(2 * x) + 6})), 4, 1), 13);
    EXPECT_EQ(touched(read_at({9 - x}), 4, 1), 4);
    EXPECT_EQ(touched(read_at({x / 2}), 9, 1), 5);
    EXPECT_EQ(touched(read_at({y, index_constant(2)}), 8, 3), 3);
}

TEST(Footprint, IgnoresClamps) {
    EXPECT_THAT(read_at({max(min(x + 1, 99), 0)}), ElementsAre(FieldsAre(0, 1, 1, 1)));
}

TEST(Footprint, OfALookupIsTheWholeTable) {
    const Expr byte = named(Op::Call, UInt(8), Symbol("data"), {x, y});
    EXPECT_EQ(touched(read_at({cast(index_type, byte)}), 1, 1), 256);
    EXPECT_EQ(touched(hull(read_at({x}), read_at({y})), 1, 1), 1000);
}

TEST(Footprint, ComposesAcrossAChangeOfRate) {
    const Footprint down = hull(read_at({(2 * x) - 1}), read_at({(2 * x) + 1}));
    EXPECT_THAT(compose(down, down), ElementsAre(FieldsAre(0, 4, -3, 3)));
    EXPECT_THAT(compose(read_at({y + 1, x}), read_at({x, 3 * y})),
                ElementsAre(FieldsAre(1, 3, 1, 1), FieldsAre(0, 1, 0, 0)));
}

/// The bytes that enter each cache.
std::vector<double> bytes_moved(const std::vector<Sweep>& sweeps, double steps) {
    std::vector<double> bytes;
    for (const Traffic& level : traffic_of(described_machine(1), sweeps, steps))
        bytes.push_back(std::round(level.bytes));
    return bytes;
}

TEST(Traffic, FetchesAWindowOnceIfItFitsAndElseAtEveryStep) {
    // Three rows slide over 102 rows of an array that is far larger than the caches.
    const auto rows_of = [](double bytes) { return Sweep{3 * bytes, 102 * bytes, 1e9}; };
    EXPECT_THAT(bytes_moved({rows_of(1e3)}, 100), ElementsAre(102e3, 102e3, 102e3));
    EXPECT_THAT(bytes_moved({rows_of(4e4)}, 100), ElementsAre(300 * 4e4, 102 * 4e4, 102 * 4e4));
}

TEST(Traffic, KeepsSmallArraysInTheCacheThatHoldsThem) {
    EXPECT_THAT(bytes_moved({{3e3, 102e3, 0}}, 100), ElementsAre(0, 0, 0));
    EXPECT_THAT(bytes_moved({{1e3, 1e5, 1e5, 2}}, 100), ElementsAre(2e5, 0, 0));
}

}  // namespace
}  // namespace tilewright::core
