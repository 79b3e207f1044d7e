// Partial vectors, clamped reads, odd widths and transposes: their values and their instructions.

#include "driver/assembly.h"
#include "driver/every_size.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

const Target avx2("x86-64-linux-avx2");
const Target avx512("x86-64-linux-avx512");

class Masks : public OnEachTarget {
protected:
    void expect_agreement(const std::string& text) const {
        EXPECT_TRUE(agrees_at_every_size(text, target));
    }
};

/// `o` in lone vectors, the last of which is partial.
std::string in_lone_vectors(const std::string& algorithm, int width) {
    return fmt::format("{}\nschedule\no.split(x, x, xi, {}, GuardWithIf).vectorize(xi)", algorithm,
                       width);
}

/// `o` keeps its clamps in each vector.
std::string clamped(const std::string& type, const std::string& value, int width) {
    return fmt::format(
        "input a: {}[x, y]\nparam w: i32 = 9\noutput o(x, y) = {}\n"
        "schedule\no.vectorize(x, {}).partition(x, Never)",
        type, value, width);
}

/// An update of the points in a triangle, whose edge crosses the vectors.
std::string guarded(const std::string& type, const std::string& update, int width) {
    return fmt::format(
        "input a: {0}[x, y]\ninput t: {0}[i]\nrdom r(0, 37, 0, 5)\n"
        "where r.x + r.y < 33 && 2 * r.y <= r.x + 3\n"
        "f(x, y) = {0}(1)\n{1}\noutput o(x, y) = f(x, y) + f(x + 30, y)\n"
        "schedule\nf.compute_root()\nf.update(0).vectorize(r.x, {2}).partition(r.x, Never)",
        type, update, width);
}

std::string product(int lanes, int rows) {
    return fmt::format(
        "input a: f32[k, y]\ninput b: f32[x, k]\nrdom r(0, 29)\n"
        "dot(x, y) = f32(0)\ndot(x, y) += a(r, y) * b(x, r)\noutput c(x, y) = dot(x, y)\nschedule\n"
        "c.tile(x, y, xi, yi, {}, {}).vectorize(xi).unroll(yi)\n"
        "dot.compute_at(c, x).vectorize(x).unroll(y)\n"
        "dot.update(0).reorder(x, y, r.x).vectorize(x).unroll(y)",
        lanes, rows);
}

std::string transpose(const std::string& type, int lanes, int columns) {
    return fmt::format(
        "input a: {}[x, y]\noutput o(x, y) = a(y, x)\nschedule\n"
        "o.tile(x, y, xi, yi, {}, {}, GuardWithIf).reorder(yi, xi).vectorize(xi).unroll(yi)",
        type, lanes, columns);
}

TEST_P(Masks, ABoundedAxisMayBeShorterThanItsVector) {
    for (const int last : {0, 2, 6, 14}) {
        expect_agreement(
            fmt::format("input a: f32[x, y]\noutput o(x, y) = a(x, y) + 1\nbound o(x: 0..{})\n"
                        "schedule\no.vectorize(x, 16)",
                        last));
    }
}

TEST_P(Masks, PartialVectorsTouchOnlyTheirOwnLanes) {
    for (const auto& [type, width] : {std::pair("f32", 16), {"f64", 7}, {"u8", 64}, {"i16", 24}}) {
        for (const char* value :
             {"a(x, y) + a(3, y)", "a(2 * x, y) + a(2 * x + 1, y) + a(9 - x, y)",
              "a(clamp(x - 2, 0, 11), y) + sum(a(x + r, y))"}) {
            expect_agreement(in_lone_vectors(
                fmt::format("input a: {}[x, y]\nrdom r(0, 60)\noutput o(x, y) = {}", type, value),
                width));
        }
    }
}

TEST_P(Masks, ShortVectorsOfBytesKeepTheirMasksAcrossACall) {
    for (const int lanes : {2, 4, 7, 8}) {
        // The call that allocates `f` spills the masks.
        expect_agreement(fmt::format(R"(input a: u8[x, y]
f(x, y) = a(x - 1, y) + a(x + 1, y)
output o(x, y) = f(x, y - 1) + f(x + 1, y + 1)
schedule
o.vectorize(x, {0})
f.compute_at(o, y).store_in(Heap).vectorize(x, {0}))",
                                     lanes));
    }
}

TEST_P(Masks, GuardsProtectEveryKindOfAccess) {
    for (const char* update :
         {"f(r.x, r.y) += a(r.x, r.y) + a(3 * r.x, r.y) + a(40 - 2 * r.x, r.y)",
          "f(r.x, r.y) = a(0, r.x) + a(1, r.x) + a(2, r.x) + a(r.x / 2, r.y)",
          "f(r.x, r.y) = t(clamp(i32(a(r.x, r.y)), 0, 150)) + a(min(r.x, 20), r.y)",
          "f(2 * r.x, r.y) += a(r.x, r.y)"}) {
        for (const auto& [type, width] : {std::pair("f32", 14), {"u8", 16}, {"f64", 12}})
            expect_agreement(guarded(type, update, width));
    }
}

TEST_P(Masks, ClampedReadsKeepTheirEdges) {
    for (const char* value :
         {"a(clamp(x - 3, 0, w), y) + a(min(2 * x, w), y) + a(max(w - x, 2), y)",
          "a(clamp(x, 20, w), y) + a(2 * min(x, w), y) + a(2 * min(x, w) + 1, y)",
          "select(x <= w, a(min(x, w), y), 0) + select(x < w + 2, a(min(x, w), y), 0)",
          "select(x < 2 || w < x || y < 1, 7, 3 * a(clamp(x, 2, w), max(y, 1)))",
          "select(2 * x >= 3 && 2 * x - 3 <= w, a(clamp(2 * x - 3, 0, w), y), 0)"}) {
        for (const auto& [type, width] : {std::pair("f32", 8), {"u8", 16}, {"i32", 14}})
            expect_agreement(clamped(type, value, width));
    }
}

TEST_P(Masks, OddWidthsAndTransposesAgree) {
    for (const int lanes : {5, 14, 24}) expect_agreement(product(lanes, 3));
    expect_agreement(in_lone_vectors("input a: u8[x, y]\noutput o(x, y) = a(x / 3, y)", 21));
    expect_agreement(transpose("f32", 6, 3));
    expect_agreement(transpose("f32", 16, 2));
    expect_agreement(transpose("f64", 14, 5));
    expect_agreement(transpose("u8", 8, 7));
}

INSTANTIATE_TEST_SUITE_P(, Masks, each_target(), target_name);

TEST(MaskInstructions, PartialVectorsAreMasked) {
    const std::string text = "input a: f32[x, y]\noutput o(x, y) = a(x, y) * 3";
    for (const std::string& program :
         {in_lone_vectors(text, 16), text + "\nschedule\no.vectorize(x, 16)"}) {
        const std::string wide = Compiled(program, avx512).assembly();
        EXPECT_THAT(wide, HasSubstr("{%k1}"));
        EXPECT_THAT(wide, Not(HasSubstr("vmulss")));
        EXPECT_THAT(Compiled(program, avx2).assembly(), HasSubstr("vmaskmovps"));
    }
}

TEST(MaskInstructions, ASelectAroundAClampIsOneLoad) {
    for (const char* read : {"select(x + r <= w, a(min(x + r, w), r, c), 0)",
                             "constant_exterior(a, 0, 0, w, 0, w, _, _)(x + r - 1, y + r - 1, c)",
                             "select(x >= 1 && x <= w && y >= 0 && y < w, "
                             "a(clamp(x - 1, 0, w - 1), clamp(y, 0, w - 1), c), 0)"}) {
        const Compiled compiled(fmt::format("input a: f32[x, y, c]\nparam w: i32 = 9\n"
                                            "rdom c(0, w)\noutput o(x, y) = let r = 2 in sum({})\n"
                                            "schedule\no.vectorize(x, 16).partition(x, Never)",
                                            read),
                                avx512);
        const std::vector<std::string> loops = vector_loops(compiled.assembly(), "%zmm");
        ASSERT_FALSE(loops.empty()) << read;
        for (const std::string& loop : loops) {
            EXPECT_EQ(occurrences(loop, "{z}"), 1) << loop;
            EXPECT_EQ(occurrences(loop, "\tv"), 2) << loop;
        }
    }
}

TEST(MaskInstructions, TilesOfAnyWidthStayInRegisters) {
    for (const auto& [target, lanes, rows] : {std::tuple(avx512, 64, 6),
                                              {avx512, 48, 8},
                                              {avx512, 48, 9},
                                              {avx512, 32, 14},
                                              {avx2, 16, 6},
                                              {avx2, 24, 4}}) {
        const int accumulators = lanes * rows / target.natural_vector_size(Float(32));
        const std::vector<std::string> loops =
            vector_loops(Compiled(product(lanes, rows), target).assembly(), "vfmadd");
        const auto is_tile = [&](const std::string& loop) {
            return occurrences(loop, "vfmadd") == accumulators;
        };
        const auto tile = std::ranges::find_if(loops, is_tile);
        ASSERT_NE(tile, loops.end()) << lanes << " x " << rows;
        EXPECT_EQ(occurrences(*tile, "\tv"), accumulators + rows + (accumulators / rows)) << *tile;
    }
}

TEST(MaskInstructions, ShortRunsAreTransposed) {
    for (const int columns : {2, 3}) {
        for (const int lanes : {16, 14}) {
            const std::string text = fmt::format(
                "input a: f32[x, y]\nrdom r(0, {})\noutput o(x, y) = sum(a(r + y, x))\n"
                "schedule\no.vectorize(x, {})",
                columns, lanes);
            EXPECT_THAT(Compiled(text, avx512).assembly(), Not(HasSubstr("gather"))) << text;
        }
    }
}

}  // namespace
}  // namespace tilewright::core
