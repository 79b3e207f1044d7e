// What updates, tuples, undef, effects, random numbers and 16-bit floats mean.

#include <array>

#include "ir/walk.h"
#include "reference/fixtures.h"
#include "reference/interpreter.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;
using Values = std::vector<int>;

constexpr int untouched = 99;

Program rewritten(const std::string& text, FloatRewrites rewrites = {}) {
    return rewrite_algorithm(parse_text(text, "test.tw").program, rewrites);
}

/// A program whose input, if it has one, and whose outputs are rows of i32.
struct Trial {
    Trial(const std::string& text, const Values& sizes, const Values& data = {})
        : program(rewritten(text)), input({static_cast<int>(data.size())}, data) {
        for (const int size : sizes) outputs.emplace_back(Values{size}, Values(size, untouched));
    }

    std::vector<Values> operator()() {
        Arguments arguments;
        if (!program.inputs.empty()) arguments.inputs = {input.buffer()};
        for (const Parameter& p : program.parameters)
            arguments.parameters.push_back(*p.default_value);
        for (Grid<int>& output : outputs) arguments.outputs.push_back(output.buffer());
        interpret(program, arguments);
        std::vector<Values> results;
        results.reserve(outputs.size());
        for (const Grid<int>& output : outputs) results.push_back(output.values);
        return results;
    }

    Program program;
    Grid<int> input;
    std::vector<Grid<int>> outputs;
};

struct Case {
    std::string text;
    std::vector<Values> expected;
};

const std::string header = "input a: i32[x]\n";
const Values data = {3, 1, 3, 0, 1, 3};

void check(const std::vector<Case>& cases) {
    for (const auto& [text, expected] : cases) {
        Values sizes;
        for (const Values& output : expected) sizes.push_back(static_cast<int>(output.size()));
        EXPECT_EQ(Trial(header + text, sizes, data)(), expected) << text;
    }
}

TEST(Updates, RunInOrder) {
    check({
        {"output h(x) = 0\nh(a(r)) += 1 for r(0, 6)", {{1, 2, 0, 3}}},
        {"output s(x) = a(x)\ns(r) += s(r - 1) for r(1, 5)", {{3, 4, 7, 7, 8, 11}}},
        {"output f(x) = x\nf(1) = f(3)\nf(x) *= 2\nf(0) = f(1) + 1", {{7, 6, 4, 6}}},
        {"output f(x) = 0\nf(x) = f(x) * 10 + i + 2 * j + 1 for i(0, 2), j(0, 2)", {{1234}}},
        {"output f(x) = x + 1\nf(f(r)) = 0 for r(0, 2)", {{0, 0, 3}}},
        {"g(x, y) = y\ng(r, y) += g(r - 1, y) for r(1, 3)\noutput f(x) = g(3, x) + g(-5, x)",
         {{0, 5, 10}}},
        {"g(x, y) = x + y\ng(x, 1) += g(x, 2)\ng(2, y) += g(3, y)\noutput f(x) = g(2, x)",
         {{5, 16, 9}}},
        {"g() = 1\ng() *= r for r(1, 5)\noutput f(x) = g()", {{120}}},
        {"output f(x) = 7\nf(x) += a(100) for r(0, 0)\nf(x) += a(100) for r(0, -3)", {{7}}},
        {"output f(x) = a(x)\nconstrain a.stride(0) = _\nconstrain a.min(0) = 0", {{3}}},
        {"output f(x) = 0\nf(x) += 1 for r(2147483645, 10)", {{3}}},
        {"output f(x) = 0\nf(r) = r * f.stride(0) for r(1, f.extent(0) - 1)", {{0, 1, 2}}},
    });
}

TEST(Updates, TestConditionsThatReadNothingFirst) {
    check({
        {"output f(x) = 0\nf(x) += a(r) for r(0, 100) where r <= x", {{3, 4, 7}}},
        {"output f(x) = 0\nf(x) += r for r(0, 100) where a(r) == 3, r < 6", {{7}}},
        {"output f(x) = 0\nf(x) += r for r(0, 100) where a(r) == 3 && r < 6", {{7}}},
        {"output f(x) = 0\nf(x) += r for r(0, 100) where !(a(r) != 3 || r > 5)", {{7}}},
        {"output f(x) = 0\nf(x) += a(r) for r(0, 6) where f(x) < 5", {{7}}},
    });
}

TEST(Updates, ChainThroughTenThousandStages) {
    Program program =
        rewritten("s(x) = x\nf(x) = 0\nf(x) += s(x) + r for r(1, 1)\noutput o(x) = f(x)");
    const Stage model = program.stages[1];
    program.stages.resize(1);
    for (int i = 0; i < 10'000; ++i) {
        Stage next = model;
        next.name = Symbol(fmt::format("s{}", i));
        Update& update = next.updates[0];
        const Expr gain = make(Op::Add, Int(32),
                               {read(program.stages.back(), update.coordinates),
                                variable(update.domain[0].name, Int(32))});
        update.value = make(Op::Add, Int(32), {read(next, update.coordinates), gain});
        program.stages.push_back(std::move(next));
    }
    Grid<int> out({2});
    interpret(program_of({}, program.stages), {{}, {}, {out.buffer()}});
    EXPECT_THAT(out.values, ElementsAre(10'000, 10'001));
}

TEST(InlineReductions, StartAndBreakTiesAsInHalide) {
    const auto of = [](const std::string& value, int result) {
        return Case{"rdom r(0, 6)\nrdom none(5, 0)\noutput f(x) = i32(" + value + ")", {{result}}};
    };
    check({
        of("sum(a(r))", 11),
        of("product(a(r) + 1)", 256),
        of("minimum(a(r))", 0),
        of("maximum(a(r))", 3),
        of("maximum(a(r) == 0)", 1),
        of("minimum(a(r) > 0)", 0),
        of("saturating_sum(u8(a(r) * 50))", 255),
        of("minimum(select(r == 5, nan, f32(r + 2)))", 2),
        of("argmax(a(5 - r) % 3)[0]", 1),
        of("argmin(a(r))[0]", 3),
        of("argmin(a(r) + 4)[1]", 4),
        of("argmin(a(r) > 1)[0]", 1),
        of("argmax(a(r) == 0)[0]", 3),
        of("argmin(none)[0]", 0),
        of("minimum(u8(none))", 255),
        of("maximum(f32(none)) == -inf", 1),
    });
}

TEST(Tuples, AreStoredAtOnce) {
    check({
        {"output f(x) = {x, 1}\nf(x) = {f(x)[1], f(x)[0] + f(x)[1]} for r(0, 5)",
         {{5, 8}, {8, 13}}},
        {"g(x) = {u8(x + 255), f32(x) / 2}\noutput f(x) = i32(g(x)[0]) + i32(g(x + 4)[1])",
         {{257, 2}}},
        {"p(x) = x + 1\nq(x) = p(x + 1) * 2\noutput q, p", {{4, 6}, {1, 2, 3}}},
    });
}

TEST(Undef, LeavesElementsAsTheyAre) {
    check({
        {"output f(x) = undef(i32) + x\nf(1) += 1", {{untouched, untouched + 1}}},
        {"output f(x) = select(x == 1, undef(i32), x) * 2", {{0, untouched, 4}}},
        {"output f(x) = select(x > 0, select(x < 2, 5, undef(i32)), 7)", {{7, 5, untouched}}},
        {"output f(x) = {undef(i32), x}", {{untouched, untouched}, {0, 1}}},
        {"g(x) = select(x == 1, undef(i32), 4)\noutput f(x) = g(x)", {{4, 0}}},
        {"output f(x) = 1\nf(r) = select(r < 2, a(r), undef(i32)) for r(0, 100)", {{3, 1, 1}}},
        {"output f(x) = 1\nf(select(a(r) == 3, undef(i32), r)) = 5 for r(0, 3)", {{1, 5, 1}}},
        {"output f(x) = 1\nf(undef(i32)) = 5\nf(x) = undef(i32)", {{1, 1}}},
        {"output f(x) = {1, 2}\nf(x) = {undef(i32), select(x > 0, 7, undef(i32))}",
         {{1, 1}, {2, 7}}},
    });
}

TEST(Undef, RemainsOnlyWhereItIsPromised) {
    const Program program = rewritten(
        "unread(x) = x\ng(x) = unread(x) + undef(i32)\nh(x) = select(x > 0, undef(i32), g(x))\n"
        "output f(x) = select(x > 1, undef(i32), h(x)) + 1\nf(x) += select(x > 2, x, undef(i32))");
    ASSERT_EQ(program.stages.size(), 3);
    EXPECT_EQ(program.stages[0].value->op, Op::Undef);
    EXPECT_TRUE(find_all(program.stages[1].value, Op::Undef).empty());
    const Stage& output = program.stages[2];
    EXPECT_EQ(to_string(output.value[1]), "h(x) + 1");
    EXPECT_EQ(output.value[2]->op, Op::Undef);
    EXPECT_EQ(to_string(output.updates[0].value), "f(x) + x");
    EXPECT_EQ(to_string(output.updates[0].conditions.at(0)), "2 < x");
}

TEST(Failures, NameTheirCauseAndWriteNothing) {
    const std::pair<const char*, const char*> cases[] = {
        {"output h(x) = 0\nh(k) = h(k - 1) + 1 for k(0, 3)",
         "test.tw:3:1: error: `h.update(0)` at k = 0 reads `h` at (-1), but `h` holds x from 0 to "
         "2"},
        {"output h(x) = 0\nh(a(k)) = 1 for k(0, 6)", "writes `h` at (3)"},
        {"output p(x) = x\noutput q(x) = p(x + 1)", "`q` at (2) reads `p` at (3)"},
        {"g(x) = a(x + 5)\ng(x) = 1\noutput f(x) = g(x)", "reads `a` at (6)"},
        {"g(x) = x\noutput f(x) = g(x)\nbound g(x: 0..1)", "the bound on its `x` is from 0 to 1"},
        {"output f(x) = x\nbound f(x: 0..3)", "holds x from 0 to 2, but its bound is from 0 to 3"},
        {"output f(x) = a(x)\nconstrain a.stride(0) = 2", "stride of dimension 0 of `a` is 1"},
        {"output f(x) = a(x)\nconstrain f.extent(0) = a.extent(0)",
         "is 3, but is constrained to be 6"},
        {"param n: i32 = -2\nrequire n > 0, \"n is {}\", n\noutput f(x) = n",
         "requirement failed: n is -2"},
        {"output f(x) = require(a(x) > 1, x, \"{{a}} is {} at {}\", f32(a(x)), x == 1)",
         "requirement failed: {a} is 1.000000 at true"},
    };
    for (const auto& [text, cause] : cases) {
        const size_t count = rewritten(header + text).outputs().size();
        Trial trial(header + text, Values(count, 3), data);
        EXPECT_THAT([&] { trial(); }, ThrowsMessage<RuntimeError>(HasSubstr(cause)));
        for (const Grid<int>& output : trial.outputs) EXPECT_THAT(output.values, Each(untouched));
    }
}

TEST(Print, WritesALineForEachElement) {
    testing::internal::CaptureStderr();
    check(
        {{"g(x) = print_when(x > 0, x, \"{} is {}\", x, f16(x) / 4)\noutput f(x) = g(x) + g(x + 0)",
          {{0, 2, 4}}}});
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "1 is 0.250000\n2 is 0.500000\n");
}

/// Pearson's statistic for 16 equal bins, which passes 45 once in 13,000 trials.
double unevenness(const Values& bins) {
    std::array<double, 16> counts{};
    for (const int bin : bins) ++counts.at(bin);
    const double mean = static_cast<double>(bins.size()) / 16;
    double sum = 0;
    for (const double count : counts) sum += (count - mean) * (count - mean) / mean;
    return sum;
}

TEST(Random, IsEvenAndIndependent) {
    const std::string stages =
        "g(x, y) = random_float()\nh(x, y) = random_float()\nq(x, y) = i32(g(x, y) * 4)\n"
        "u(x) = 0\nu(x) = u(x) * 4 + (random_int() & 3) for r(0, 2)\n"
        "v(x) = random_int() & 3\nv(x) = v(x) * 4 + (random_int() & 3)\n";
    for (const char* value : {
             "i32(g(x, 0) * 16)",
             "i32(g(0, x * 65536) * 16)",
             "i32(random_uint() % 16)",
             "q(x, 0) * 4 + q(x + 1, 0)",
             "q(x, 0) * 4 + q(x, 1)",
             "q(x + 1, 0) * 4 + q(0, x + 1)",
             "q(x, 0) * 4 + i32(h(x, 0) * 4)",
             "(random_int() & 3) * 4 + (random_int() & 3)",
             "u(x)",
             "v(x)",
         }) {
        EXPECT_LT(unevenness(Trial(stages + "output f(x) = " + value, {2000})()[0]), 45) << value;
    }
}

TEST(Random, DependsOnTheSeedAndNotOnTheRegion) {
    const auto values = [](int seed, int size) {
        return Trial(fmt::format("param n: i32 = {}\noutput f(x) = random_int(n)", seed),
                     {size})()[0];
    };
    Values longer = values(1, 20);
    longer.resize(10);
    EXPECT_EQ(values(1, 10), longer);
    EXPECT_THAT(values(2, 10), Pointwise(testing::Ne(), longer));
}

TEST(StrictFloat, StopsRewritesWithinAndAcross) {
    const auto value = [](const std::string& formula, FloatRewrites rewrites) {
        const std::string text = "param p: f32\nparam q: f32\noutput f() = " + formula;
        return rewritten(text, rewrites).stages[0].value;
    };
    const FloatRewrites all{true, true};
    for (const std::string formula : {"p * q + p", "p / 3.0", "exp(p * q - q)"}) {
        EXPECT_NE(value(formula, all), value(formula, {}));
        EXPECT_EQ(value("strict_float(" + formula + ")", all), value(formula, {}));
        EXPECT_EQ(value(formula, {true, true, true}), value(formula, {}));
    }
    EXPECT_EQ(value("strict_float(p * q) + p", all), value("p * q + p", {}));
    EXPECT_EQ(value("p * q + strict_float(p)", all), value("fma(p, q, p)", {}));

    const std::string sums =
        "output f() = 0.0\nf() += f32(r) for r(0, 9)\nf() += strict_float(f32(r)) for r(0, 9)";
    EXPECT_FALSE(rewritten(sums).stages[0].updates[0].is_strict);
    EXPECT_TRUE(rewritten(sums).stages[0].updates[1].is_strict);
    EXPECT_TRUE(rewritten(sums, {.strict = true}).stages[0].updates[0].is_strict);
}

TEST(SmallFloats, RoundAfterEachOperation) {
    check({
        {"output f(x) = i32(f16(2048) + f16(x) + f16(x))", {{2048, 2048, 2052}}},
        {"output f(x) = i32(bf16(256) + bf16(x) + bf16(x))", {{256, 256, 260}}},
        {"output f(x) = i32(is_inf(f16(65519 + x)))", {{0, 1}}},
        {"output f(x) = i32(f16(f64(2049) + f64(x) * 1e-9))", {{2048, 2050}}},
        {"output f(x) = i32(reinterpret(u16, exp(f16(x))))", {{0x3c00, 0x4170}}},
    });
    const Program program = rewritten(
        "input a: f16[x]\noutput f(x) = max(sqrt(a(x)) * a(x) + 1, -a(0)) < a(1)", {true, true});
    for_each_node(program.stages[0].value, [](const Expr& e) {
        EXPECT_NE(e->op, Op::Fma);
        if (is_small_float(e->type)) {
            EXPECT_THAT(e->op, testing::AnyOf(Op::Call, Op::Cast));
        }
    });
}

TEST(Builtins, GiveKnownResults) {
    const std::pair<const char*, int> facts[] = {
        {"popcount(i8(-1))", 8},
        {"popcount(u64(-2))", 63},
        {"count_leading_zeros(u16(0))", 16},
        {"count_leading_zeros(i16(-1))", 0},
        {"count_leading_zeros(5)", 29},
        {"count_trailing_zeros(i8(0))", 8},
        {"count_trailing_zeros(40)", 3},
        {"div_round_to_zero(i32(-2147483648), -1)", INT32_MIN},
        {"fast_integer_divide(i8(-128), 0)", -1},
        {"fast_integer_divide(u16(1000), 7)", 142},
        {"fast_integer_modulo(i16(-7), 3)", 2},
        {"fast_integer_modulo(u8(200), 0)", 200},
        {"fast_integer_divide_round_to_zero(i8(-127), 200)", 0},
        {"widen_right_sub(u16(3), u8(4))", 65535},
        {"widen_right_mul(i32(3), i16(-4))", -12},
        {"widening_shift_left(u8(200), 4)", 3200},
        {"saturating_narrow(i16(-300))", -128},
        {"concat_bits(u8(1), u8(2), u8(3), u8(4))", 0x04030201},
        {"concat_bits(i8(-1), i8(0))", 255},
        {"unsafe_promise_clamped(likely_if_innermost(9), 0, 5)", 5},
        {"fast_inverse(0.125) + fast_inverse_sqrt(0.0625)", 12},
        {"fast_pow(0.0, 2.5) + fast_pow(3.0, 4)", 81},
    };
    for (const auto& [formula, result] : facts) {
        check({{fmt::format("output f(x) = i32({})", formula), {{result}}}});
    }
}

TEST(Builtins, DivideTowardsZeroAsCDoes) {
    const auto results = Trial(
        "output f(x) = let p = i8(x) in let q = i8(x / 256) in\n"
        "  {i32(div_round_to_zero(p, q)), i32(mod_round_to_zero(p, q))}",
        {65536, 65536})();
    for (int x = 0; x < 65536; ++x) {
        const auto p = static_cast<int8_t>(x);
        const auto q = static_cast<int8_t>(x / 256);
        ASSERT_EQ(results[0][x], q == 0 ? 0 : static_cast<int8_t>(p / q)) << x;
        ASSERT_EQ(results[1][x], q == 0 ? 0 : p % q) << x;
    }
}

}  // namespace
}  // namespace tilewright::core
