// `pad`: its boxes, its values, its masks and its refusals.

#include <numeric>

#include "driver/staging.h"

namespace tilewright::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string product =
    "input a: f32[k, y]\ninput b: f32[x, k]\nparam n: i32\nrdom r(0, n)\n"
    "dot(x, y) = f32(0)\ndot(x, y) += a(r, y) * b(x, r)\noutput c(x, y) = dot(x, y)";
const std::string product_tiles =
    "c.tile(x, y, xi, yi, 8, 3, GuardWithIf)\ndot.compute_at(c, x)\n"
    "dot.update(0).split(r.x, ro, ri, 4).reorder(x, y, ri, ro)\n";
const std::string stencil =
    "input a: i32[x, y]\nf(x, y) = a(x - 1, y) + a(x + 1, y)\noutput o(x, y) = f(x, y) * 3";

/// Reduces `n` elements of `a` and `b`, in blocks of 8 under `directives`.
std::string reduction(std::string_view type, std::string_view start, std::string_view step,
                      std::string_view directives = "pad(ri)") {
    return fmt::format(
        "input a: {0}[k]\ninput b: {0}[k]\nparam n: i32\nrdom r(0, n)\n"
        "output o() = {0}({1})\no() = {2}\nschedule\no.update(0).split(r.x, ro, ri, 8).{3}",
        type, start, step, directives);
}

template <typename T>
Buffer<T> filled(T value, int count) {
    return Buffer<T>(count).fill(value);
}

template <typename T>
T reduced(const std::string& text, const Buffer<T>& a, const Buffer<T>& b) {
    return Compiled(text).run({a, b}, Buffer<T>::make_scalar(),
                              {Scalar::of_int(Int(32), a.width())})();
}

TEST(Padding, APartialTileRunsTheCodeOfAWholeOne) {
    const std::string text =
        scheduled(product, product_tiles +
                               "dot.pad(x, y).vectorize(x).unroll(y)\n"
                               "dot.update(0).pad(x, y, ri).vectorize(x).unroll(y)"
                               ".pack(a, ro).pack(b, ro)");
    expect_staging(text, {"`x` always runs 8", "`y` always runs 3", "`ri` always runs 4"});
    const Staged staged(text);
    EXPECT_THAT(staged.notes, Not(HasSubstr("masked")));
    EXPECT_THAT(staged.copy_of("a"), ElementsAre(4, 3));
    EXPECT_THAT(staged.copy_of("b"), ElementsAre(8, 4));
    EXPECT_THAT(find_all(staged.stored_in("dot"), Op::Select), IsEmpty());
}

TEST(Padding, TakesASubsetOfTheLoopsAndSeveralSteps) {
    const auto padded = [](const std::string& steps) {
        return scheduled(product, fmt::format("{0}dot.pad(x, y)\ndot.update(0).pack(b, ro).{1}",
                                              product_tiles, steps));
    };
    for (const char* steps : {"pad(x)", "pad(y).pad(ri)"})
        EXPECT_TRUE(agrees_at_every_size(padded(steps)));
    EXPECT_THAT(Staged(padded("pad(x)")).notes, Not(HasSubstr("`ri`")));
    EXPECT_EQ(to_string(Staged(padded("pad(ri).pad(x).pad(y)")).loops),
              to_string(Staged(padded("pad(x, y, ri)")).loops));
}

TEST(Padding, AddsNothingToATileThatIsStatic) {
    const std::string algorithm =
        "input a: i32[x, c]\nrdom r(0, 16)\noutput o(x) = 0\no(x) += a(x, r)";
    for (const auto& [loops, padded] : {std::pair("o.update(0).unroll(r.x)", "r.x"),
                                        {"o.update(0).split(r.x, ro, ri, 4)", "ri"}}) {
        const Staged with(scheduled(algorithm, fmt::format("{}.pad({})", loops, padded)));
        EXPECT_THAT(with.notes, IsEmpty());
        EXPECT_EQ(to_string(with.loops), to_string(Staged(scheduled(algorithm, loops)).loops));
    }
}

TEST(Padding, FindsTheBoxThroughMinimaMaximaAndAffineForms) {
    for (const auto& [read, size] : {std::pair("f(x) + f(x + 2)", 6),
                                     {"f(3 * x + 1)", 10},
                                     {"f(20 - 2 * x)", 7},
                                     {"f(min(x, n))", 4},
                                     {"f(max(2 * x, n))", 7},
                                     {"f(clamp(x - 1, 0, n)) + f(clamp(x + 1, 0, n))", 6}}) {
        expect_staging(fmt::format("input a: i32[x]\nparam n: i32\nf(x) = a(x) + x\n"
                                   "output o(x) = {}\nschedule\n"
                                   "o.split(x, xo, xi, 4, GuardWithIf)\nf.compute_at(o, xo).pad(x)",
                                   read),
                       {fmt::format("`x` always runs {} iterations", size)});
    }
}

TEST(Padding, TheBoundsOfAScaledTileAreClosed) {
    // A tile of min(4, 11 - i) elements reads 2 * 4 of `f`, or one less without the odd ones.
    for (const auto& [read, size] : {std::pair("f(2 * x) + f(2 * x + 1)", 8), {"f(2 * x)", 7}}) {
        const std::string text = fmt::format(
            "f(x) = x\noutput o(x) = {}\nbound o(x: 0..10)\nschedule\n"
            "o.split(x, xo, xi, 4, GuardWithIf).pack(f, xo)\nf.compute_at(o, xo).pad(x)",
            read);
        const Staged staged(text);
        EXPECT_THAT(staged.notes, HasSubstr(fmt::format("always runs {} iterations", size)));
        EXPECT_THAT(staged.copy_of("f"), ElementsAre(size));
        EXPECT_TRUE(follows(Compiled(text).run({}, Buffer<int>(11)),
                            [&](int x) { return size == 8 ? (4 * x) + 1 : 2 * x; }));
    }
}

TEST(Padding, TheFootprintFollowsStrideAndDilation) {
    const std::string text =
        "input a: i32[i]\nrdom k(0, 3)\nf(x) = 0\nf(x) += a(2 * x + 3 * k)\noutput o(x) = f(x)\n"
        "schedule\no.split(x, xo, xi, 4, GuardWithIf)\nf.compute_at(o, xo).pad(x)\n"
        "f.update(0).reorder(x, k.x).pad(x).vectorize(x).pack(a, __outermost)";
    EXPECT_THAT(Staged(text).copy_of("a"), ElementsAre(13));
    const FencedBuffer a(Int(32), {{0, 27, 0, 0}});
    std::iota(a.buffer.as<int>().data(), a.buffer.as<int>().data() + 27, 0);
    EXPECT_TRUE(follows(Compiled(text).run({a.buffer}, Buffer<int>(11)),
                        [](int x) { return (6 * x) + 9; }));
    EXPECT_TRUE(agrees_at_every_size(text));
}

TEST(Padding, WorksThroughSlicesThatDropUnitDimensions) {
    const std::string text =
        "input a: i32[c, k, y, z]\nparam n: i32\nrdom r(0, n)\nplane(k, y) = a(2, k, y, n)\n"
        "row(k) = plane(k, 5)\noutput o(x) = 1\no(x) += row(r) * plane(r, x)\nschedule\n"
        "o.update(0).split(r.x, ro, ri, 8).pad(ri).pack(a, ro)";
    expect_staging(text, {"neutral", "padded with 0"});
    EXPECT_THAT(Staged(text).copy_of("a"), ElementsAre(1, 8, 1, 1));
}

TEST(Padding, ReusesThePaddingOfAProducer) {
    const std::string algorithm =
        "input a: i32[x]\nf(x) = a(x) + 1\ng(x) = f(x) * 3\noutput o(x) = g(x)";
    const auto reads_plainly = [&](std::string_view producer) {
        const std::string text = scheduled(
            algorithm, fmt::format("o.split(x, xo, xi, 8, GuardWithIf)\nf.compute_at(o, xo){}\n"
                                   "g.compute_at(o, xo).pad(x).vectorize(x)",
                                   producer));
        EXPECT_TRUE(agrees_at_every_size(text));
        return find_all(Staged(text).stored_in("g"), Op::Select).empty();
    };
    EXPECT_TRUE(reads_plainly(".pad(x)"));
    EXPECT_FALSE(reads_plainly(""));
}

TEST(Padding, GrowsStorageInAnyLayoutAndMemory) {
    const std::string tiles = "f.tile(x, y, xi, yi, 8, 3).pad(xi, yi).vectorize(xi)";
    for (const char* place : {"compute_root()", "compute_root().reorder_storage(y, x)",
                              "compute_root().parallel(y)", "compute_at(o, y).store_in(Heap)"}) {
        expect_staging(scheduled(stencil, fmt::format("{}.{}", tiles, place)), {"grows to match"});
    }
}

TEST(PadValue, AProductIsPaddedWithOne) {
    for (const char* directives : {"pad(ri)", "pad(ri).pack(a, ro)", "pad(ri, 1).unroll(ri)"}) {
        const std::string text = reduction("i32", "1", "o() * a(r)", directives);
        EXPECT_THAT(Staged(text).notes, HasSubstr("padded with 1, which is neutral"));
        EXPECT_EQ(reduced(text, filled(2, 5), filled(0, 5)), 32);
    }
}

TEST(PadValue, AMaxPoolOfNegativeNumbersStaysNegative) {
    const auto pooled = []<typename T>(const char* type, T value) {
        for (const char* copy : {"", ".pack(a, xo)"}) {
            // The window is 3x3 and the output 5 wide, but the compiler does not know.
            const std::string text = fmt::format(
                "input a: {}[x, y]\nparam n: i32\nrdom r(0, min(n, 4), 0, min(n, 4))\n"
                "top(x, y) = maximum(a(2 * x + r.x, 2 * y + r.y), \"pool\")\n"
                "output o(x, y) = top(x, y)\nschedule\n"
                "pool.compute_root().split(x, xo, xi, 8).pad(xi)\n"
                "pool.update(0).split(x, xo, xi, 8).pad(xi, r.x, r.y){}",
                type, copy);
            const Buffer<T> a = Buffer<T>(11, 11).fill(value);
            EXPECT_TRUE(
                follows(Compiled(text).run({a}, Buffer<T>(5, 5), {Scalar::of_int(Int(32), 3)}),
                        [&](int, int) { return value; }))
                << text;
        }
    };
    pooled("i8", int8_t{-3});
    pooled("f32", -3.0F);
}

TEST(PadValue, IsNeutralForEachReduction) {
    struct Case {
        const char* type;
        const char* start;
        const char* step;
        const char* value;
    };
    for (const auto& [type, start, step, value] : std::vector<Case>{
             {"i32", "7", "o() + a(r) * b(r)", "0"},
             {"i16", "7", "o() - a(r)", "0"},
             {"u8", "255", "min(o(), a(r))", "255"},
             {"i8", "-128", "max(o(), a(r))", "-128"},
             {"u16", "65535", "o() & (a(r) | 9)", "65535"},
             {"u32", "5", "o() ^ a(r)", "0"},
             {"f32", "inf", "min(a(r), o())", "inf"},
             {"f64", "-inf", "max(a(r) + b(r), o())", "-inf and 0.0"},
             {"f64", "1", "o() * a(r)", "1.0"},
             {"i32", "0", "o() + (a(r) - b(r)) * (a(r) - b(r))", "0"},
         }) {
        expect_staging(reduction(type, start, step, "pad(ri).pack(a, ro)"),
                       {fmt::format("padded with {}, which is neutral", value)});
    }
}

TEST(PadValue, KeepsTheSignOfZeroAndMakesNoNaN) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    for (const char* directives : {"pad(ri)", "pad(ri, 0)", "pad(ri).pack(a, ro).pack(b, ro)"}) {
        const std::string text = reduction("f32", "-0.0", "o() + a(r) * b(r)", directives);
        EXPECT_TRUE(std::signbit(reduced(text, filled(-0.0F, 5), filled(2.0F, 5)))) << text;
        EXPECT_EQ(reduced(text, filled(2.0F, 5), filled(infinity, 5)), infinity) << text;
        EXPECT_EQ(reduced(text, filled(infinity, 5), filled(2.0F, 5)), infinity) << text;
    }
}

TEST(PadValue, KeepsANaNThatAMaximumHolds) {
    Buffer<float> a = filled(1.0F, 5);
    a(4) = std::numeric_limits<float>::quiet_NaN();
    const std::string text = reduction("f32", "-inf", "max(o(), a(r))");
    EXPECT_THAT(Staged(text).notes, HasSubstr("masked: any value would replace a NaN"));
    EXPECT_TRUE(std::isnan(reduced(text, a, a)));
}

TEST(PadValue, OneCopyServesReadsThatNeedDifferentValues) {
    for (const char* step : {"o() + a(r) * a(r + 1) * b(r)", "o() + a(r + 3) * b(9 - r)",
                             "o() + a(r / 2) * b(2 * r)", "o() + a(r) * a(r) * b(0)"})
        EXPECT_TRUE(
            agrees_at_every_size(reduction("f32", "3", step, "pad(ri).pack(a, ro).pack(b, ro)")));
}

TEST(PadValue, MayBeGiven) {
    expect_staging(reduction("i32", "0", "o() + (a(r) - 3) * b(r)", "pad(ri, 3).pack(a, ro)"),
                   {"padded with 3, which is neutral"});
    expect_staging(
        scheduled(stencil, "f.compute_root().split(x, xo, xi, 8).pad(xi, 9).pack(a, xo)"),
        {"padded with 9"});
}

TEST(Masking, TakesOverWhereNoValueIsNeutral) {
    for (const char* step : {"o() + a(r) + 1", "o() * 3 + a(r)", "o() + r", "a(r)"})
        expect_staging(reduction("i32", "1", step), {"masked: no value is neutral"});
    expect_staging(
        "input a: i32[x]\nparam n: i32\nrdom r(1, n)\noutput o(x) = a(x)\no(r) += o(r - 1)\n"
        "schedule\no.update(0).split(r.x, ro, ri, 4).pad(ri).unroll(ri)",
        {"masked: no value is neutral"});
}

TEST(Masking, APaddedIterationKnowsNothingOfItsDomain) {
    // Within the domain, each of these terms is `a(r)`.
    for (const char* term : {"a(r) + r / 5", "select(r < 5, a(r), 7)", "a(r) + max(r - 4, 0)",
                             "a(min(r, 4))", "a(r % 5)"}) {
        for (const char* copy : {"", ".pack(a, ro)"}) {
            EXPECT_TRUE(agrees_at_every_size(
                fmt::format("input a: i32[k]\nrdom r(0, 5)\noutput o() = 0\no() += {}\nschedule\n"
                            "o.update(0).split(r.x, ro, ri, 4).pad(ri){}",
                            term, copy)));
        }
    }
}

TEST(Masking, KeepsPaddedIterationsOutOfOtherMemory) {
    for (const auto& [schedule, why] : {
             std::pair("o.split(x, xo, xi, 8).pad(xi).vectorize(xi)", "`o` cannot grow"),
             {"f.compute_root().split(x, x, xi, 6).split(xi, xi, xj, 4).pad(xj)", "another tile"},
             {"f.compute_root().split(x, x, xi, 8).split(xi, xi, xj, 4).pad(xi, xj)", "another"},
             {"f.compute_root().tile(x, y, xi, yi, 4, 2, ShiftInwards).fuse(xi, yi, t).pad(t)",
              "another tile"},
             {"f.store_root().compute_at(o, y).split(x, x, xi, 8).pad(xi)", "`f` cannot grow"},
             {"f.compute_root().align_storage(x, 3).split(x, x, xi, 8).pad(xi)", "cannot grow"},
         }) {
        expect_staging(scheduled(stencil, schedule), {"masked", why});
    }
    expect_staging(scheduled(product, product_tiles + "dot.update(0).pad(x).vectorize(x)"),
                   {"the pure definition is not padded alike"});
}

TEST(Masking, KeepsPaddedIterationsFromConditionsLookupsAndEffects) {
    expect_staging(reduction("i32", "0", "o() + a(r) where b(r) > 50"), {"has conditions"});
    expect_staging(reduction("u8", "0", "o() + a(b(r))"), {"depends on data"});
    expect_staging(reduction("i32", "0", "o() + require(r < n, a(r), \"past\")"), {"an effect"});
}

TEST(PadRefusal, ALoopNeedsAConstantBound) {
    expect_refusal(scheduled(stencil, "o.pad(y)"), {"cannot pad `y` of `o`", "split it"});
    expect_refusal(
        scheduled(product, "dot.compute_root()\ndot.update(0).split(r.x, ro, ri, n).pad(ri)"),
        {"cannot pad `ri` of `dot.update(0)`", "not known to be at most"});
    expect_refusal(scheduled(stencil, "o.split(x, xo, xi, 2000000000).pad(xi)"),
                   {"cannot pad `xi`", "at most 65536"});
    expect_refusal(scheduled(stencil, "o.pad(z)"), {"`z`"});
    expect_refusal(scheduled(stencil, "f.pad(x)"), {"`f`", "inlined"});
}

TEST(PadRefusal, AGivenValueMustBeNeutral) {
    expect_refusal(reduction("i32", "1", "o() * a(r)", "pad(ri, 0)"),
                   {"cannot pad `ri` of `o.update(0)` with 0", "could change `o`"});
    expect_refusal(reduction("f32", "-inf", "max(a(r), o())", "pad(ri, 0)"), {"with 0"});
    expect_refusal(reduction("f32", "0", "o() + a(r)", "pad(ri, nan)"), {"with nan"});
    expect_refusal(reduction("i32", "0", "o() + a(r)", "pad(ri, n + 1)"), {"constant"});
}

TEST(PadRefusal, APaddedLoopHoldsOnlyItsOwnDefinition) {
    const std::string tiles = "o.split(y, yo, yi, 4)";
    expect_refusal(scheduled(stencil, "f.compute_at(o, x)\n" + tiles + ".pad(yi)"),
                   {"cannot pad `yi` of `o`", "`f` is computed within it"});
    expect_refusal(scheduled(stencil, tiles + ".pack(a, x).pad(yi)"),
                   {"cannot pad `yi` of `o`", "`a` is packed within it"});
    expect_refusal(
        "f(x) = x\ng(x) = 2 * x\noutput o(x) = f(x) + g(x)\nschedule\n"
        "g.compute_root().split(x, xo, xi, 4)\n"
        "f.compute_root().split(x, xo, xi, 4).compute_with(g, xi).pad(xi)",
        {"cannot pad `xi` of `f`", "compute_with"});
}

}  // namespace
}  // namespace tilewright::core
