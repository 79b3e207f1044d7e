#include <gtest/gtest.h>

#include "fuzz/check.h"

namespace tilewright::core::fuzz {
namespace {

Case case_of(std::string_view text, const Shape& output) {
    Case c{parse_text(text, "case.tw"), {}};
    for (uint64_t seed = 1; seed <= 4; ++seed) c.calls.push_back({output, seed});
    return c;
}

testing::AssertionResult agrees(const Case& c) {
    const Outcome outcome = check(c);
    if (outcome.compared == std::ssize(c.calls)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << outcome.refused << " refused\n" << to_string(outcome);
}

testing::AssertionResult agrees(std::string_view text, const Shape& output) {
    return agrees(case_of(text, output));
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
    Case c = case_of(R"(
        input a: u8[x, y]
        output o(x, y) = select(1 == 2, a(x, y), 1)
    )",
                     {{0, 40}, {0, 5}});
    c.cache_bytes = 16;
    EXPECT_TRUE(agrees(c));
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

}  // namespace
}  // namespace tilewright::core::fuzz
