// `iterate`, from `.tw` text to machine code.
#include "driver/explain.h"
#include "driver/harness.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string smooth = R"(input a: i32[x, y]
param n: i32
edge(x, y) = repeat_edge(a)(x, y)
across(x, y) = edge(x - 1, y) + 3 * edge(x + 1, y)
step(x, y) = across(x, y - 1) - across(x, y + 2) + x
)";
const std::string repeated = smooth + "output last(x, y) = iterate(step, n)\n";

const std::string volume = R"(input a: f32[x, y, z]
param n: i32
c(x, y, z) = a(clamp(x, 1, a.extent(0) - 1), clamp(y, 1, a.extent(1) - 1), clamp(z, 1, a.extent(2) - 1))
step(x, y, z) = 0.1 * c(x - 1, y, z) + 0.2 * c(x, y - 1, z) + 0.1 * c(x, y, z - 1)
  + 0.2 * c(x + 1, y, z) + 0.2 * c(x, y + 1, z) + 0.2 * c(x, y, z + 1) + 0.1 * c(x, y, z)
)";
const std::string large_volume = volume + R"(output last(x, y, z) = iterate(step, n)
estimate a(x: 0..511, y: 0..511, z: 0..511)
estimate last(x: 0..511, y: 0..511, z: 0..511)
)";

Compiled::Parameters steps(int n) {
    return {Scalar::of_int(Int(32), n)};
}

template <typename T>
Buffer<T> by_separate_calls(const Compiled& single, Buffer<T> state, int n) {
    for (int i = 0; i < n; ++i) state = single.run({state}, state.copy(), steps(0));
    return state;
}

std::vector<int> values_of(const std::string& text, const Compiled::Inputs& inputs, int n,
                           int size) {
    const Compiled program(text);
    const Buffer<int> output(size);
    EXPECT_TRUE(program.agrees(inputs, output, steps(n)));
    return {output.data(), output.data() + size};
}

Buffer<int> row(const std::vector<int>& values) {
    return Buffer<int>(static_cast<int>(values.size())).fill([&](const int* x) {
        return values[*x];
    });
}

class IterateUnder : public testing::TestWithParam<const char*> {};

TEST_P(IterateUnder, EqualsSeparateCalls) {
    const Compiled single(smooth + "output step\nschedule\n  step.serial(x)");
    const Compiled all(repeated + GetParam());
    for (const auto& [width, height] : {std::pair(37, 11), {1, 1}, {16, 3}, {0, 4}}) {
        Buffer<int> first = with_noise(Buffer<int>(width, height));
        first.set_min(-3, 5);
        for (const int n : {INT32_MIN, -1, 0, 1, 2, 3, 4, 7}) {
            const Buffer<int> output = first.copy().fill(0);
            ASSERT_TRUE(all.agrees({first}, output, steps(n))) << n;
            ASSERT_TRUE(same(output, by_separate_calls(single, first, n))) << n;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(
    Schedules, IterateUnder,
    testing::Values("estimate last(x: 0..99, y: 0..99)\nestimate a(x: 0..99, y: 0..99)",
                    "schedule\n  step.parallel(y).vectorize(x, 8)\n  across.compute_root()",
                    // A line buffer must forget the rows of the step before.
                    "schedule\n  across.store_root().compute_at(step, y)\n"
                    "  step.reorder_storage(y, x)",
                    "schedule\n  step.tile_time(3)\n  step_t3.parallel(y, 4)\n"
                    "  step_t2.compute_at(step_t3, y)\n  step_t1.compute_root()"));

TEST(Iterate, TilesTheTimeOfAVolumeWithTheBitsOfSeparateCalls) {
    const Compiled single(volume + "output step\nschedule\n  step.vectorize(x, 4)");
    const Compiled all(large_volume);
    for (const std::vector<int>& sides : {std::vector{70, 41, 37}, {2, 2, 2}, {33, 3, 9}}) {
        const Buffer<float> first = with_noise(Buffer<float>(sides));
        for (const int n : {0, 1, 2, 5, 12, 13}) {
            EXPECT_TRUE(same(all.run({first}, Buffer<float>(sides), steps(n)),
                             by_separate_calls(single, first, n)))
                << n;
        }
    }
}

Plan plan_of(const std::string& text) {
    return plan_for(text, "server-64-avx512");
}

TEST(Iterate, TilesTimeOnlyWhereTheStateOutgrowsTheCaches) {
    const std::string schedule = print_directives(plan_of(large_volume).directives);
    EXPECT_THAT(schedule, HasSubstr("step.tile_time("));
    EXPECT_THAT(schedule, HasSubstr("step_t1.store_at("));
    EXPECT_EQ(print_directives(parse_text(large_volume + "schedule\n" + schedule, "t").directives),
              schedule);
    EXPECT_THAT(print_directives(plan_of(repeated + "estimate a(x: 0..63, y: 0..63)").directives),
                Not(HasSubstr("tile_time")));
}

TEST(Iterate, ComputesOnceWhatIsTheSameForEveryStep) {
    const Plan plan = plan_of(R"(input a: f32[x]
input k: f32[x]
rate(x) = exp(k(x))
step(x) = a(x) * rate(x)
output last(x) = iterate(step, a, 10)
estimate a(x: 0..999)
)");
    const auto group =
        std::ranges::find(plan.groups, std::vector{Symbol("rate")}, &GroupForecast::stages);
    ASSERT_NE(group, plan.groups.end());
    EXPECT_THAT(group->reason, HasSubstr("computed once"));
}

TEST(Iterate, KeepsTwoLevels) {
    const std::string loops = loops_of(repeated + "schedule\n  step.serial(x)");
    const size_t at = loops.find("allocate ");
    EXPECT_THAT(loops.substr(at, loops.find('\n', at) - at), HasSubstr(" * 2"));
    EXPECT_EQ(loops.find("allocate ", at + 1), std::string::npos);
}

TEST(Iterate, CarriesATupleOnABoxOfItsOwn) {
    const std::string fibonacci = R"(param n: i32
start(x) = {x, 1}
step(x) = {start(x)[1], start(x)[0] + start(x)[1]}
last(x) = iterate(step, start, n, -1, 4)
output o(x) = last(x - 1)[0]
)";
    EXPECT_EQ(values_of(fibonacci, {}, 10, 3), (std::vector{21, 55, 89}));
}

TEST(Iterate, ShowsOtherReadersTheFirstState) {
    const std::string text = R"(input a: i32[x]
param n: i32
doubled(x) = 2 * a(x)
step(x) = doubled(x) + 1
once(x) = iterate(step, 1)
last(x) = iterate(step, n)
output o(x) = last(x) * 1000 + once(x) * 100 + doubled(x) * 10 + a(x)
)";
    EXPECT_EQ(values_of(text, {row({1, 2})}, 3, 2), (std::vector{15321, 23542}));
}

TEST(Iterate, StartsAnInnerIterationAfreshInEachStep) {
    const std::string text = R"(input a: i32[x]
param n: i32
zero(x) = 0
add(x) = zero(x) + a(x)
tripled(x) = iterate(add, zero, 3, 0, a.width())
output o(x) = iterate(tripled, a, n)
)";
    for (const char* schedule : {"", "schedule\n  add.tile_time(2)\n  tripled.tile_time(3)"})
        EXPECT_EQ(values_of(text + schedule, {row({1, 2})}, 4, 2), (std::vector{81, 162}));
}

TEST(Iterate, RepeatsUpdatesAndProducts) {
    const std::string text = R"(input a: i32[x]
param n: i32
rdom r(a)
step(x) = 0
step(x) += (x + r) * a(r)
output o(x) = iterate(step, n)
)";
    EXPECT_EQ(values_of(text, {row({1, 1})}, 2, 2), (std::vector{3, 7}));
}

TEST(Iterate, DoesNotTakeTheFirstValuesForAll) {
    const std::string text = R"(input table: i32[x]
param n: i32
start(x) = u8(0)
step(x) = start(x) + 1
last(x) = iterate(step, start, n, 0, 2)
output o(x) = table(last(x))
)";
    const Buffer<int> table = Buffer<int>(256).fill([](const int* x) { return 2 * *x; });
    EXPECT_EQ(values_of(text, {table}, 5, 1), std::vector{10});
    EXPECT_THAT([&] { Compiled(text).run({row({1, 2})}, Buffer<int>(1), steps(5)); },
                is_refused_at<RuntimeError>(1, {"`table` is too small"}));
}

TEST(Iterate, RefusesReadsOutsideTheBox) {
    const std::string head = "input a: i32[x]\nparam n: i32\n";
    for (const char* schedule : {"", "schedule\n  step.tile_time(2)"}) {
        const Compiled shifts(head + "step(x) = a(x + 1)\noutput o(x) = iterate(step, n)\n" +
                              schedule);
        const auto refusal = is_refused_at<RuntimeError>(4, {"`iterate` keeps", "repeat_edge"});
        EXPECT_THAT([&] { shifts.run({row({1, 2, 3})}, Buffer<int>(2), steps(2)); }, refusal);
        EXPECT_THAT([&] { shifts.agrees({row({1, 2, 3})}, Buffer<int>(2), steps(2)); }, refusal);
    }
    const Compiled adds(head + "step(x) = a(x) + 1\noutput o(x) = iterate(step, n)");
    EXPECT_THAT(
        [&] { adds.run({row({1, 2})}, Buffer<int>(3), steps(1)); },
        is_refused_at<RuntimeError>(4, {"result need 3 (x in 0..2)", "keeps 2 (x in 0..1)"}));
}

TEST(Iterate, RefusesWhatCannotBeRepeated) {
    const std::string head =
        "input a: i32[x]\ninput b: i32[x]\nf(x) = a(x) + b(x)\ng(x) = f32(a(x))\n";
    const std::pair<const char*, const char*> cases[] = {
        {"iterate(f, 2)", "cannot tell the state"},
        {"iterate(g, a, 2)", "a step must give what it takes"},
        {"iterate(f, f, 2, 0, 4)", "does not read `f`"},
        {"iterate(f, a, 2, 0, 4, 0, 4)", "is given 2"},
        {"iterate(f, a, 2, 0)", "takes the name of a step"},
        {"iterate(f, a, 1.5)", "1.5 does not fit i32"},
        {"iterate(f, a, b(0))", "the number of steps cannot read an array"},
        {"iterate(a, a, 2)", "`a` is an input, but this needs a stage"},
        {"1 + iterate(f, a, 2)", "all of a stage's first definition"},
    };
    for (const auto& [value, cause] : cases) {
        EXPECT_THAT([&] { Compiled(head + "output o(x) = " + value); }, is_refused_at(5, {cause}))
            << value;
    }
    const std::string whole = head + "output o(x) = iterate(f, a, 2)\n";
    EXPECT_THAT([&] { Compiled(whole + "o(0) = 1"); }, is_refused_at(6, {"cannot be updated"}));
    for (const auto& [directive, cause] : {std::pair("f.compute_at(o, x)", "stored at the root"),
                                           {"o.tile_time(2)", "not a step"},
                                           {"f.tile_time(0)", "1 to 32 steps"},
                                           {"f.clone_in(o)", "cannot clone"}}) {
        EXPECT_THAT([&] { Compiled(whole + "schedule\n  " + directive); },
                    is_refused_at(7, {cause}));
    }
}

TEST(Iterate, PrintsAndReadsBack) {
    const Source source = parse_text(
        smooth +
            "output last(x, y) = iterate(step, a, let m = n + 1 in m * m, 1, n, 0, 8)\n"
            "schedule\n  step.tile_time(2)\n  step_t1.compute_root()\n  last_state.parallel(y)",
        "test.tw");
    const std::string text = print_text(source.program, source.directives);
    EXPECT_THAT(text, HasSubstr("= iterate(step, a, "));
    const Source again = parse_text(text, "again.tw");
    EXPECT_EQ(print_text(again.program, again.directives), text);
    EXPECT_EQ(again.program.stages.back().iteration->count,
              source.program.stages.back().iteration->count);
    EXPECT_EQ(again.program.stages.back().iteration->box,
              source.program.stages.back().iteration->box);
}

TEST(Iterate, ExplainsEachGroupForAllItsRuns) {
    const Source source = parse_text(repeated +
                                         "estimate a(x: 0..63, y: 0..63)\nestimate n = 7\n"
                                         "schedule\n  step.tile_time(2)",
                                     "test.tw");
    const std::string text =
        to_text(explain(source.program, source.directives, get_host_target(), {.fills_in = true}));
    EXPECT_THAT(text, HasSubstr("ends a round of steps"));
    EXPECT_THAT(text, HasSubstr("3 times"));
    EXPECT_THAT(text, HasSubstr("measured"));
}

}  // namespace
}  // namespace tilewright::core
