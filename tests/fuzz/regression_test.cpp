#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "fuzz/shrink.h"

namespace tilewright::core::fuzz {
namespace {

Trial trial_of(std::string_view text, const Shape& output) {
    Trial trial{parse_text(text, "case.tw"), {}};
    trial.may_skip_calls = false;
    for (uint64_t seed = 1; seed <= 4; ++seed) trial.calls.push_back({output, seed});
    return trial;
}

testing::AssertionResult agrees(const Trial& trial) {
    const Outcome outcome = check(trial);
    if (outcome.verdict == Verdict::agrees && outcome.calls.compared == std::ssize(trial.calls))
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << to_string(outcome);
}

testing::AssertionResult agrees(std::string_view text, const Shape& output) {
    return agrees(trial_of(text, output));
}

TEST(Fuzzer, ATrialReadsBackFromItsFile) {
    const std::string path = testing::TempDir() + fmt::format("trial-{}.tw", getpid());
    for (uint64_t seed = 1; seed <= 40; ++seed) {
        const std::string text = to_string(
            (seed % 5 == 0 ? random_contraction_trial : random_trial)(seed, 20, seed % 2 == 0));
        std::ofstream(path) << text;
        EXPECT_EQ(to_string(read_trial(path)), text);
    }
    std::filesystem::remove(path);
}

TEST(Fuzzer, ShrinkingKeepsOnlyWhatTheFailureNeeds) {
    const Trial whole = trial_of(R"(
        input a: i32[x]
        g(x) = a(x) * 3
        output f(x) = g(x) + 1
        f(x) += g(k) for k(0, 9)
        f(x) = popcount(f(x) + a(k)) + x for k(2, 9) where k != 4
        schedule
          g.compute_root()
          f.update(0).unroll(k, 2)
          f.update(1).vectorize(x, 4).parallel(x)
    )",
                                 {{3, 20}});
    const Trial least = shrink(whole, [](const Trial& trial) {
        const std::string text = to_string(trial);
        return text.find("popcount") != std::string::npos &&
               text.find("vectorize") != std::string::npos;
    });
    EXPECT_EQ(print_text(least.source.program, least.source.directives),
              "input a: i32[x]\noutput f(x) = 1\nf(x) = popcount(1) for k(0, 2)\n\n"
              "schedule\n  f.update(0).vectorize(x, 4)\n");
    ASSERT_EQ(least.calls.size(), 1);
    EXPECT_EQ(least.calls[0].output, (Shape{{0, 1}}));
}

TEST(Regression, AReadCountsThoughItsValueIsNotUsed) {
    EXPECT_TRUE(agrees(R"(
        input a: u8[x]
        far(x) = a(x + 100)
        output o(x) = select(1 == 2, far(x), 1) + clamp(a(x - 100), 9, 2)
    )",
                       {{0, 9}}));
}

TEST(Regression, AnArrayWhoseValueIsNotUsedCanBePrefetched) {
    Trial trial = trial_of(R"(
        input a: u8[x, y]
        output o(x, y) = select(1 == 2, a(x, y), 1)
    )",
                           {{0, 40}, {0, 5}});
    trial.cache_bytes = 16;
    EXPECT_TRUE(agrees(trial));
    // The autoscheduler is free not to prefetch.
    trial.source.directives = {{Symbol("o"), PrefetchAhead{Symbol("a"), Symbol("y"), 1}}};
    EXPECT_TRUE(agrees(trial));
}

TEST(Regression, BitwiseCoordinatesAreBounded) {
    for (const char* coordinate :
         {"x ^ 1", "x | 1", "x & -2", "5 ^ x", "~x", "x >> -1", "x << -1"}) {
        EXPECT_TRUE(
            agrees(fmt::format("input a: u8[x]\noutput o(x) = a({})", coordinate), {{-5, 18}}))
            << coordinate;
    }
}

TEST(Regression, AnExteriorHasNoClampWithinAClamp) {
    for (const char* value :
         {"repeat_edge(a)(x + clamp(x, 0, 5))", "repeat_edge(a)(x + select(x < 9, 1, 2))",
          "select(x < clamp(2 * x, 3, 9), 0, repeat_edge(a)(x))"}) {
        const char* program = "input a: u8[x]\noutput o(x) = {}\nschedule\no.vectorize(x, 8)";
        EXPECT_TRUE(agrees(fmt::format(fmt::runtime(program), value), {{-40, 120}})) << value;
    }
}

TEST(Regression, AClampBoundsAFloatThatMayBeInfinite) {
    EXPECT_TRUE(agrees(R"(
        input table: u8[x]
        output o(x) = table(i32(clamp(10.0 / f32(x), 0.0, 9.0)))
    )",
                       {{-3, 9}}));
}

TEST(Regression, ACopyOfIrregularReadsKeepsWithinWhatWasChecked) {
    EXPECT_TRUE(agrees(R"(
        input a: u8[x]
        output o(x) = u8(0)
        o(x) += a(i32(i8(f32(r))) * 10000) for r(0, 2) where r > 0
        schedule
          o.update(0).pack(a, r)
    )",
                       {{0, 3}}));
}

TEST(Regression, ProbingALargeFrameKeepsEveryRegister) {
    EXPECT_TRUE(agrees(R"(
        input b: f32[x, n, k]
        acc(y, x, n) = 1.0
        acc(y, x, n) += b(x, n, k) for k(0, 2)
        output out(y, x, n) = acc(y, x, n)
        schedule
          out.split(x, xo, x, 64, GuardWithIf).split(y, yo, y, 168, GuardWithIf)
            .tile(x, y, xi, yi, 16, 16, GuardWithIf).reorder(xi, yi, x, y, yo, n, xo)
            .parallel(yo).parallel(n)
          acc.compute_at(out, yo).split(x, x, xi, 64).split(y, y, yi, 6).pad(xi, yi)
    )",
                       {{0, 1}, {0, 1}, {0, 1}}));
}

TEST(Regression, ATileOfNaNsNeedsNoMoreThanTheWhole) {
    for (const char* coordinate : {"sqrt(f32(x))", "clamp(log(f32(y)) + f32(x), 0.0, 9.0)"}) {
        EXPECT_TRUE(agrees(fmt::format(R"(
            input a: u8[x]
            table(x) = a(x) + 1
            output o(x, y) = table(i32({}))
            schedule
              o.split(x, xo, xi, 4)
              table.compute_at(o, xo)
        )",
                                       coordinate),
                           {{-8, 20}, {-2, 5}}))
            << coordinate;
    }
}

/// It takes this much to make LLVM copy a pair of registers, change one, and copy them back.
TEST(Regression, HexagonKeepsACopyOfAPairThatIsHalfChanged) {
    Trial trial = trial_of(R"(
        input in1: i32[x, y]
        input in0: u16[x, y]
        param p: i32
        param q: i32
        s1(x, y) = in0(x + select(x < 36, 1, -2), y) +
            in0(min(x + -3, in0.extent(1)), clamp(y + -2, 0, in0.min(1) - 1))
        s2(x, y) =
          let t1 = p + 4 - 1 in
          let t2 = x + -1 - p in
          let t3 = t2 % 4 in
          let t4 = select(t2 / 4 % 2 == 0, p + t3, t1 - t3) in
          f32(s1(clamp(x + -3, 0, p - 1), y)) +
              (f32(s1(clamp(select(x + -1 < p || t1 < x + -1, t4, likely(x + -1)), p, t1), y / 2)) +
               f32(s1(x / 5, y + 2)))
        s3(x, y) = f32(s1(clamp(x + -2, -3, 32), y)) - f32(s1(x, y + select(y < 39, 3, -3)))
        s4(x, y) = {u8(s2(5 * x, 5 * y)) + u8(s3(max(x + 3, 0), y)), u16(s3(x / 2 + 3, y + 3))}
        output out(x, y) = f32(s4(min(x, in1.min(0) + in1.extent(0)), y + -2)[0])
        estimate out(x: 0..15, y: 0..0)
        schedule
          out.parallel(x).prefetch(s4, y, 2)
          s4.compute_at(out.pure(), y).vectorize(x, 128, GuardWithIf)
          s3.compute_at(s4.pure(), x).store_at(s4, y).split(y, yo, yi, 1, ShiftInwards)
            .split(yo, yoo, yoi, 33, GuardWithIf).split(yi, yio, yii, 16)
            .vectorize(x, 32, GuardWithIf)
          s2.compute_at(s4.pure(), x).split(y, yo, yi, 1, ShiftInwards)
            .split(yo, yoo, yoi, 33, GuardWithIf).split(yi, yio, yii, 16)
            .vectorize(x, 128, GuardWithIf).compute_with(s3, x)
          s1.compute_at(s2, yoi).store_root().split(y, yo, yi, 1, GuardWithIf)
            .split(yo, yoo, yoi, 7, ShiftInwardsAndBlend).split(yoo, yooo, yooi, p, GuardWithIf)
            .vectorize(x, 128, GuardWithIf)
    )",
                           {});
    trial.target = Target("hexagon-32-noos-hvx");
    trial.layout_seed = 9227670759775469815U;
    trial.calls = {{{{0, 2}, {0, 1}}, 669619220012205421}};
    EXPECT_TRUE(agrees(trial));
}

TEST(Regression, HexagonReloadsASpillInALaterPacket) {
    Trial trial = trial_of(R"(
        input in1: i32[x, y]
        input in0: i32[x, y]
        param p: i32
        param q: u64
        s1(x, y) = in0(2 * x, select(y / in0.extent(1) == 0, y % in0.extent(1),
                                     in0.min(1) + in0.extent(1) - 1)) - 1
        output out(x, y) = s1(i32(f32(x)), y)
        estimate out(x: 0..511, y: 0..1999)
        schedule
          s1.compute_root().split(x, xo, xi, 16).fuse(xi, y, xi_y).fuse(xo, xi_y, xo_xi_y)
            .vectorize(xo_xi_y, 128)
    )",
                           {});
    trial.target = Target("hexagon-32-noos-hvx");
    trial.calls = {{{{0, 117}, {0, 1}}, 404041022354722732}};
    EXPECT_TRUE(agrees(trial));
}

}  // namespace
}  // namespace tilewright::core::fuzz
