#include "program/bounds.h"

#include "ir/simplify.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

using Ends = std::pair<int64_t, int64_t>;

const std::string declarations = "input a: u8[x]\ninput data: u8[x]\ninput real: f32[x]\n";

/// What the output's coordinates `lo` to `hi` need of `a`, which holds 0 to 99.
Ends needed(const std::string& stages, int lo, int hi) {
    const Parsed parsed(declarations + stages);
    const Regions regions = infer_regions(parsed.graph, [&](int stage, Box& region) {
        if (parsed.graph[stage].is_output()) region = {{index_constant(lo), index_constant(hi)}};
    });
    Rewriter at_size =
        substitution({{input_shape(Op::InputMin, Symbol("a"), 0), int_constant(Int(32), 0)},
                      {input_shape(Op::InputExtent, Symbol("a"), 0), int_constant(Int(32), 100)}});
    const Interval& side = regions.at(parsed.id("a")).at(0);
    return {as_int(at_size(side.lo)).value(), as_int(at_size(side.hi)).value()};
}

Ends needed_by(const std::string& value, int lo, int hi) {
    return needed("output o(x) = " + value, lo, hi);
}

TEST(Bounds, FollowStrideAndDilation) {
    EXPECT_EQ(needed_by("a(x - 1) + a(x + 2)", 0, 9), Ends(-1, 11));
    EXPECT_EQ(needed_by("a(2 * x) + a(2 * x + 3) + a(2 * x + 6)", 4, 7), Ends(8, 20));
    EXPECT_EQ(needed_by("a(50 - 3 * x)", 1, 9), Ends(23, 47));
    EXPECT_EQ(needed_by("a(x << 2)", -1, 2), Ends(-4, 8));
}

TEST(Bounds, RoundDownAtHalfRate) {
    EXPECT_EQ(needed_by("a(x / 2)", -3, 9), Ends(-2, 4));
    EXPECT_EQ(needed_by("a((x + 1) >> 1)", 0, 9), Ends(0, 5));
    EXPECT_EQ(needed_by("a((x >> 1) - 1 + 2 * (x & 1))", 0, 9), Ends(-1, 5));
}

TEST(Bounds, AddUpThroughStages) {
    EXPECT_EQ(needed("down(x) = a(2 * x - 1) + a(2 * x + 1)\n"
                     "output up(x) = down(x / 2) + down(x / 2 + 1) + a(x - 5)",
                     0, 9),
              Ends(-5, 11));
}

TEST(Bounds, StopAtClamps) {
    EXPECT_EQ(needed_by("a(clamp(x - 1, 1, 20))", 0, 9), Ends(1, 8));
    EXPECT_EQ(needed_by("a(clamp(x - 1, 1, 20))", 50, 60), Ends(20, 20));
    EXPECT_EQ(needed_by("repeat_edge(a)(x + 2)", 90, 120), Ends(92, 99));
    EXPECT_EQ(needed_by("a(x % 16)", -100, 100), Ends(0, 15));
    for (const std::string read : {"repeat_edge(a)", "constant_exterior(a, 0)", "repeat_image(a)",
                                   "mirror_image(a)", "mirror_interior(a)"}) {
        EXPECT_EQ(needed_by(read + "(x)", -500, 500), Ends(0, 99)) << read;
    }
}

TEST(Bounds, AreTightForBlocksAndHandWrittenEdges) {
    EXPECT_EQ(needed_by("a(x - x % 2)", 0, 66), Ends(0, 66));
    EXPECT_EQ(needed_by("a(x - (x & 3) + 1)", 0, 9), Ends(1, 9));
    EXPECT_EQ(needed_by("a(select(x > 0, x - 1, 0))", 0, 9), Ends(0, 8));
    EXPECT_EQ(needed_by("a(select(x == 9 || x > 9, 9, x))", 0, 9), Ends(0, 9));
    EXPECT_EQ(needed_by("a(select(x < 9, x + 1, 9))", 0, 9), Ends(1, 9));
}

TEST(Bounds, SeeThatTermsCancel) {
    EXPECT_EQ(needed_by("a(x - x / 8 * 8)", 0, 31), Ends(0, 7));
    EXPECT_EQ(needed_by("a(x - x / 64 * 64)", 2, 31), Ends(2, 31));
    EXPECT_EQ(needed_by("a(clamp(x / 8 * 16 + 7 - x, x / 8 * 8, x / 8 * 8 + 7))", 0, 31),
              Ends(0, 31));
    EXPECT_EQ(needed_by("a(min(x + 3, 33) - x)", 0, 31), Ends(2, 3));
    EXPECT_EQ(needed_by("a(x - max(x - 2, 0))", 0, 31), Ends(0, 2));
}

TEST(Bounds, CountBothSidesOfASelect) {
    EXPECT_EQ(needed_by("select(x > 100, a(x + 50), a(x))", 0, 9), Ends(0, 59));
}

TEST(Bounds, TakeALookupTablesSizeFromItsIndex) {
    EXPECT_EQ(needed_by("a(data(x))", 0, 9), Ends(0, 255));
    EXPECT_EQ(needed_by("a(data(x) >> 4)", 0, 9), Ends(0, 15));
    EXPECT_EQ(needed_by("a(x + i32(data(x)) - 128)", 0, 9), Ends(-128, 136));
    EXPECT_EQ(needed_by("a(i32(clamp(real(x), 0, 1) * 63))", 0, 9), Ends(0, 63));
    EXPECT_EQ(needed("bin(x) = min(i32(data(x)) / 8, 20)\noutput o(x) = a(bin(x) + 1)", 0, 9),
              Ends(1, 21));
    EXPECT_EQ(needed("warp(x) = 3 * x + 1\noutput o(x) = a(warp(x + 1))", 0, 9), Ends(4, 31));
}

TEST(Bounds, FollowScalingByFloats) {
    EXPECT_EQ(needed_by("a(i32(f32(x) * 1.5))", 1, 9), Ends(1, 13));
    EXPECT_EQ(needed_by("a(i32(floor((x + 0.5) * 0.25 - 0.5)))", 0, 9), Ends(-1, 1));
    EXPECT_EQ(needed_by("a(i32(f32(x) / -2))", 2, 9), Ends(-4, -1));
}

TEST(Bounds, AllowForNarrowIndicesWrapping) {
    EXPECT_EQ(needed_by("a(u8(x + 10))", 0, 245), Ends(10, 255));
    EXPECT_EQ(needed_by("a(u8(x + 10))", 240, 250), Ends(0, 255));
}

TEST(Bounds, FollowOnlyTheWorkThatIsGiven) {
    const Parsed parsed("other(x) = x\nown(x) = x\nf(x) = own(x)\noutput o(x) = f(x) + other(x)");
    const Work work{parsed.id("f"), 0, {{index_constant(0), index_constant(9)}}};
    EXPECT_THAT(infer_regions(parsed.graph, {work}),
                testing::ElementsAre(testing::Key(parsed.id("own"))));
}

TEST(Bounds, CoverReductionsAndWhatUpdatesReadOfThemselves) {
    EXPECT_EQ(needed("rdom r(-1, 3)\noutput o(x) = sum(a(2 * x + r))", 0, 9), Ends(-1, 19));
    EXPECT_EQ(needed("f(x) = a(x)\nf(r) = f(r - 1) for r(1, 30)\noutput o(x) = f(x)", 5, 9),
              Ends(0, 29));
    // What is only written needs no pure value.
    EXPECT_EQ(needed("f(x) = a(x)\nf(r) = 1 for r(1, 30)\noutput o(x) = f(x)", 5, 9), Ends(5, 9));
}

TEST(Bounds, KeepToTheConditionsOfAReduction) {
    const auto under = [](const std::string& read, const std::string& condition) {
        return needed(
            "output o(x) = u8(0)\no(x) += a(" + read + ") for r(0, 20) where " + condition, 0, 9);
    };
    EXPECT_EQ(under("r", "r <= x"), Ends(0, 9));
    EXPECT_EQ(under("x + r", "x + r < 15"), Ends(0, 14));
    EXPECT_EQ(under("2 * (x - r)", "r <= x"), Ends(0, 18));
    EXPECT_EQ(under("r", "data(r) > 0"), Ends(0, 19));
}

TEST(UnboundedAccess, OfAnInputIsRefusedWhereItArises) {
    for (const std::string stages : {
             "output o(x) = a(i32(real(x)))",
             "output o(x) = a(min(i32(real(x)), 255))",
             "output o(x) = between(i32(real(x)))\nbetween(x) = a(x + 1)",
         }) {
        const Parsed parsed(declarations + stages);
        EXPECT_THAT([&] { find_unbounded_readers(parsed.graph); },
                    is_refused_at(4, {"`o` reads `a` at an unbounded coordinate", "clamp it"}))
            << stages;
    }
}

TEST(UnboundedAccess, EndsAtABoundaryCondition) {
    const Parsed parsed(declarations +
                        "stored(x) = a(x) + 1\n"
                        "edge(x) = stored(clamp(x, 0, 99))\n"
                        "output o(x) = edge(i32(real(x)))");
    const auto readers = find_unbounded_readers(parsed.graph);
    EXPECT_EQ(readers[parsed.id("edge")], parsed.id("o"));
    EXPECT_EQ(readers[parsed.id("stored")], std::nullopt);
}

}  // namespace
}  // namespace tilewright::core
