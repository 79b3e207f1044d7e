// The interpreter, and the rewrites of floats that come before it.

#include "reference/interpreter.h"

#include <gmock/gmock.h>

#include <cmath>

#include "ir/walk.h"
#include "program/rewrite.h"
#include "reference/fixtures.h"

namespace tilewright::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Expr x = variable(Symbol("x"), Int(32));
const Expr y = variable(Symbol("y"), Int(32));

Expr i32(int value) {
    return int_constant(Int(32), value);
}
Expr f32(double value) {
    return float_constant(Float(32), value);
}
Expr operator+(const Expr& a, const Expr& b) {
    return make(Op::Add, a->type, {a, b});
}
Expr operator-(const Expr& a, const Expr& b) {
    return make(Op::Sub, a->type, {a, b});
}
Expr operator*(const Expr& a, const Expr& b) {
    return make(Op::Mul, a->type, {a, b});
}
Expr operator/(const Expr& a, const Expr& b) {
    return make(Op::Div, a->type, {a, b});
}

std::vector<int> first_values(std::vector<Stage> stages, int count) {
    Grid<int> out({count});
    interpret(program_of({}, std::move(stages)), {{}, {}, {out.buffer()}});
    return out.values;
}

TEST(Interpreter, HonoursMinimaStridesAndParameters) {
    const Array in = array_of("in", Int(32), 2);
    const Expr shape =
        input_shape(Op::InputMin, in.name, 0) * input_shape(Op::InputExtent, in.name, 1);
    const Stage scale = stage_of("scale", 0, variable(Symbol("gain"), Int(32)));
    Program program =
        program_of({in}, {scale, stage_of("out", 2, (read(in, {x, y}) * read(scale, {})) + shape)});
    program.parameters.push_back({Symbol("gain"), Int(32), {}, {}, {}});

    Grid<int> input({3}, {1, 2, 3});
    input.dims = {{-1, 3, -1, 0}, {5, 2, 0, 0}};
    Grid<int> output({8});
    output.dims = {{-1, 3, 3, 0}, {5, 2, 1, 0}};
    interpret(program, {{input.buffer(2)}, {Scalar::of_int(Int(32), 10)}, {output.buffer()}});
    EXPECT_THAT(output.values, ElementsAre(28, 28, 0, 18, 18, 0, 8, 8));
}

TEST(Interpreter, MatchesAPlainStencilAcrossBlocks) {
    const Stage f = stage_of("f", 2, (x * x * y) - (y * y));
    const Stage g = stage_of("g", 2, read(f, {x - i32(20), y}) - read(f, {y, x - i32(17)}));
    Grid<int> out({41, 37});
    interpret(program_of({}, {f, g}), {{}, {}, {out.buffer()}});
    const auto plain = [](int i, int j) { return (i * i * j) - (j * j); };
    for (int j = 0; j < 37; ++j) {
        for (int i = 0; i < 41; ++i)
            ASSERT_EQ(out.values[i + (41 * j)], plain(i - 20, j) - plain(j, i - 17));
    }
}

TEST(Interpreter, ScatteredCoordinatesWrapAndOutgrowTheMemo) {
    constexpr int factor = 1'640'531'527;
    const Stage f = stage_of("f", 1, x / i32(1));
    const std::vector<int> values =
        first_values({f, stage_of("g", 1, read(f, {x * i32(factor)}))}, 150'000);
    for (uint32_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], static_cast<int>(i * factor));
}

TEST(Interpreter, RunsLongChainsAndSharedWorkOnce) {
    std::vector<Stage> stages = {stage_of("s", 1, x)};
    for (int i = 0; i < 20'000; ++i) {
        const Expr twice = read(stages.back(), {x}) + read(stages.back(), {x + i32(0)});
        stages.push_back(stage_of(fmt::format("s{}", i), 1, (twice / i32(2)) + i32(1)));
    }
    EXPECT_THAT(first_values(stages, 2), ElementsAre(20'000, 20'001));
}

TEST(Interpreter, AReadOutsideAnInputIsAnErrorEvenOnTheUnusedSideOfASelect) {
    const Array in = array_of("in", Int(32), 1);
    const Expr inside = make(Op::Lt, Bool(), {x, i32(2)});
    const Stage next =
        stage_of("next", 1, make(Op::Select, Int(32), {inside, read(in, {x + i32(1)}), x}));
    const Program program = program_of({in}, {next, stage_of("out", 1, read(next, {x}))});
    Grid<int> input({3}, {1, 2, 3});
    Grid<int> output({3}, {7, 7, 7});
    const auto run = [&] { interpret(program, {{input.buffer()}, {}, {output.buffer()}}); };
    EXPECT_THAT(
        run,
        ThrowsMessage<RuntimeError>(HasSubstr(
            "test.tw:7: error: `next` at (2) reads `in` at (3), but `in` holds x from 0 to 2")));
    EXPECT_THAT(output.values, ElementsAre(7, 7, 7));

    input.dims[0].extent = 0;
    EXPECT_THAT(run, ThrowsMessage<RuntimeError>(HasSubstr("holds no elements")));
    output.dims[0].extent = 0;
    EXPECT_NO_THROW(run());
}

TEST(FirstDifference, ComparesBitsButNotThoseOfNaNs) {
    Grid<float> a({2, 2}, {NAN, 1, 0.0F, 5});
    Grid<float> b({2, 2}, {-NAN, 1, -0.0F, 6});
    EXPECT_EQ(first_difference(*a.buffer(), *b.buffer()), "(0, 1): 0.0 instead of -0.0");
    a.dims[1].extent = b.dims[1].extent = 1;
    EXPECT_EQ(first_difference(*a.buffer(), *b.buffer()), std::nullopt);
}

const Expr a = variable(Symbol("a"), Float(32));
const Expr b = variable(Symbol("b"), Float(32));
const Expr c = variable(Symbol("c"), Float(32));

Expr fused(const Expr& p, const Expr& q, const Expr& r) {
    return make(Op::Fma, p->type, {p, q, r});
}
Expr operator-(const Expr& e) {
    return make(Op::Neg, e->type, {e});
}
Expr exp_of(const Expr& e) {
    return named(Op::Math, e->type, Symbol("exp"), {e});
}

Expr rewritten(const Expr& value, FloatRewrites rewrites = {true, true}) {
    return rewrite_algorithm(program_of({}, {stage_of("f", 1, value)}), rewrites)
        .outputs()[0]
        ->value;
}

TEST(Rewrite, ContractsFloatsOnRequest) {
    EXPECT_EQ(rewritten((a * b) + c), fused(a, b, c));
    EXPECT_EQ(rewritten(c + (a * b)), fused(a, b, c));
    EXPECT_EQ(rewritten((a * b) - c), fused(a, b, -c));
    EXPECT_EQ(rewritten(c - (a * b)), fused(-a, b, c));
    EXPECT_EQ(rewritten((a * b) + (b * c)), fused(a, b, b * c));
    EXPECT_EQ(rewritten((x * x) + x), (x * x) + x);
    EXPECT_EQ(rewritten((a * b) + (c / f32(3)), {}), (a * b) + (c / f32(3)));
}

TEST(Rewrite, UsesOnlyNormalReciprocals) {
    EXPECT_EQ(rewritten(a / (f32(2) * f32(1.5))), a * f32(1.0F / 3));
    EXPECT_EQ(rewritten((a / exp_of(f32(0))) + c), fused(a, f32(1), c));
    for (const double divisor : {0.0, 1e-40, 3e38, double{INFINITY}, double{NAN}}) {
        EXPECT_EQ(rewritten(a / f32(divisor)), a / f32(divisor));
    }
}

TEST(Rewrite, LeavesPolynomialsAsWritten) {
    EXPECT_EQ(rewritten(exp_of(a) + c), rewritten(exp_of(a)) + c);
    EXPECT_TRUE(find_all(rewritten(exp_of(a), {}), Op::Fma).empty());
    EXPECT_TRUE(find_all(rewritten(exp_of(exp_of(a))), Op::Math).empty());
}

TEST(Rewrite, DropsUnusedStagesAndNeverFusesAcrossStages) {
    const Stage product = stage_of("product", 0, a * b);
    const Stage idle = stage_of("idle", 0, a);
    const Stage out = stage_of("out", 0, read(product, {}) + c);
    const Program program = rewrite_algorithm(
        program_of({}, {idle, product, stage_of("reads_idle", 0, read(idle, {})), out}),
        {true, true});
    ASSERT_EQ(program.stages.size(), 2);
    EXPECT_EQ(program.stages[0].value, product.value);
    EXPECT_EQ(program.stages[1].value, out.value);
}

TEST(Rewrite, KeepsSharedPartsShared) {
    Expr value = a;
    for (int i = 0; i < 200; ++i) value = (value * value) + value;
    EXPECT_EQ(find_all(rewritten(value), Op::Fma).size(), 200);
}

TEST(Rewrite, NamesAStageThatGrowsTooDeep) {
    Expr value = a;
    for (int i = 0; i < 500; ++i) value = exp_of(value);
    EXPECT_THAT(
        [&] { rewritten(value); },
        ThrowsMessage<CompileError>(HasSubstr("test.tw:7: error: `f` is nested more than")));
}

}  // namespace
}  // namespace tilewright::core
