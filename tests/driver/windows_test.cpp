// Depthwise convolutions, pools and products with a vector, with no directives.

#include "driver/assembly.h"
#include "driver/every_size.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

const Target avx512("x86-64-linux-avx512");

struct Layer {
    bool is_channels_last = false;
    int side = 14;
    int stride = 1;
    /// In `p`, which is the padded image, and `k`, which is a weight.
    std::string value = "max(sum(p * k) - 90000.0, 0.0)";
    std::string taps = "3";
    std::string boundary = "constant_exterior(a, 0.0, {})";
    int channels = 96;

    std::string ordered(std::string_view c, std::string_view place) const {
        return is_channels_last ? fmt::format("{}, {}", c, place) : fmt::format("{}, {}", place, c);
    }

    std::string text() const {
        const std::string here = ordered("c", "x, y");
        const std::string there =
            ordered("c", fmt::format("{0} * x + r.x - 1, {0} * y + r.y - 1", stride));
        return fmt::format(
            "input a: f32[{0}]\ninput w: f32[x, y, c]\nparam n: i32\nrdom r(0, {1}, 0, 3)\n"
            "edge({0}) = {2}({0})\n"
            "output o({0}) = let p = edge({3}) in let k = w(r.x, r.y, c) in {4}\n"
            "estimate n = 3\nestimate w(x: 0..2, y: 0..2, c: 0..{5})\n"
            "estimate o(x: 0..{6}, y: 0..{6}, c: 0..{5})",
            here, taps, fmt::format(fmt::runtime(boundary), ordered("_, _", "0, n + 1, 0, n + 3")),
            there, value, channels - 1, side - 1);
    }
};

std::string reasons_for(const std::string& text) {
    const Plan plan = plan_for(text, "desktop-16-avx512");
    std::string reasons;
    for (const GroupForecast& group : plan.groups) reasons += group.reason;
    return reasons;
}

std::vector<Layer> layers() {
    std::vector<Layer> all;
    for (const bool last : {false, true}) {
        all.insert(all.end(), {{last, 7},
                               {last, 56},
                               {last, 14, 2},
                               {last, 56, 2, "maximum(p)", "3", "constant_exterior(a, -inf, {})"},
                               {last, 28, 3, "sum(p) / 8.0", "5", "repeat_edge(a, {})"},
                               {last, 14, 1, "sum(p * k)", "n"}});
    }
    return all;
}

std::string by_vector(std::string_view definitions, int rows = 2048) {
    return fmt::format(
        "input a: f32[x, y, z]\ninput v: f32[x, z]\nparam n: i32\nrdom r(0, n)\n{}\n"
        "estimate n = 2048\nestimate o(i: 0..{}, z: 0..1)",
        definitions, rows - 1);
}

const std::string vector_products[] = {
    by_vector("output o(i, z) = max(sum(a(r, i, z) * v(r, z)) - 90000.0, 0.0)"),
    by_vector("output o(i, z) = max(sum(a(i, r, z) * v(r, z)) - 90000.0, 0.0)"),
    by_vector("output o(i, z) = v(i, 0)\no(i, z) += v(r, 0) * a(r, i, z)"),
    by_vector("output o(i, z) = v(i, 0)\no(i, z) += v(r, 0) * a(i, r, z)"),
    by_vector("output o(i, z) = sum(a(i, r, z) * v(r, z))", 20000),
};

class Windows : public OnEachTarget {};

TEST_P(Windows, AgreeAtEverySize) {
    for (const Layer& layer : layers()) EXPECT_TRUE(agrees_at_every_size(layer.text(), target));
}

TEST_P(Windows, ProductsWithAVectorAgreeAtEverySize) {
    for (const std::string& text : vector_products) EXPECT_TRUE(agrees_at_every_size(text, target));
}

INSTANTIATE_TEST_SUITE_P(, Windows, each_target(), target_name);

TEST(WindowSchedules, TasksShareOutTheRowsOfAMatrix) {
    const Source source = parse_text(
        "input a: i32[x, y]\ninput v: i32[x]\nrdom r(0, v.extent(0))\n"
        "output o(i) = sum(a(i, r) * v(r))\nestimate v(x: 0..999)\nestimate o(i: 0..299)",
        "test.tw");
    const Directives directives =
        autoschedule(StageGraph(source.program), expected_sizes(source.program, nullptr),
                     find_machine("laptop-4-avx2"), {})
            .directives;
    const std::string schedule = print_directives(directives);
    EXPECT_THAT(schedule, HasSubstr("rfactor"));
    const Compiled compiled(print_text(source.program, directives));
    for (const int terms : {1, 251, 1003}) {
        EXPECT_TRUE(compiled.agrees(
            {with_noise(Buffer<int32_t>(301, terms)), with_noise(Buffer<int32_t>(terms))},
            Buffer<int32_t>(301)));
    }
}

TEST(WindowSchedules, AreChosenByHowTheyRead) {
    for (const Layer& layer : layers())
        EXPECT_THAT(reasons_for(layer.text()), HasSubstr("slides a window")) << layer.text();
    for (const std::string& text : vector_products)
        EXPECT_THAT(reasons_for(text), HasSubstr("a matrix by a vector")) << text;
}

TEST(WindowSchedules, LeaveImagesToTheGeneralSearch) {
    const std::string tall_filter =
        "input a: f32[x, y]\ninput w: f32[x]\nrdom r(0, 99)\n"
        "output o(x, y) = sum(a(x, y + r) * w(r))";
    const std::string small_blur =
        "input a: f32[x, y]\nrdom r(0, 5)\noutput o(x, y) = sum(a(x + r, y))\n"
        "estimate o(x: 0..99, y: 0..99)";
    for (const std::string& text :
         {small_blur, Layer{.side = 224, .taps = "7"}.text(), Layer{.side = 2000}.text(),
          Layer{.side = 56, .channels = 3}.text(),
          Layer{.is_channels_last = true, .side = 2000, .channels = 4}.text(),
          Layer{.boundary = "mirror_image(a, {})"}.text(), tall_filter}) {
        EXPECT_THAT(reasons_for(text), Not(testing::ContainsRegex("a window|by a vector"))) << text;
    }
}

TEST(WindowSchedules, SmallPlanesHaveNoScalarBorders) {
    for (const Layer& layer : layers()) {
        if (layer.side > 48) continue;
        const std::string assembly = Compiled(layer.text(), avx512).assembly();
        EXPECT_THAT(assembly, Not(testing::ContainsRegex("(vfmadd...|vmax)ss"))) << layer.text();
    }
}

TEST(WindowSchedules, TheTapsOfAStridedRowShareItsLoads) {
    const std::string text =
        "input a: f32[x]\nparam n: i32\nrdom r(0, 4)\n"
        "output o(x) = sum(constant_exterior(a, 0.0, 0, n)(2 * x + r - 1))\n"
        "schedule\no.vectorize(x, 16).partition(x, Never)";
    EXPECT_TRUE(agrees_at_every_size(text));
    const std::vector<std::string> loops = vector_loops(Compiled(text, avx512).assembly(), "%zmm");
    ASSERT_FALSE(loops.empty());
    // Two pairs of taps, each from two registers, and one store.
    for (const std::string& loop : loops) EXPECT_EQ(occurrences(loop, "vmovups"), 5) << loop;
}

}  // namespace
}  // namespace tilewright::core
