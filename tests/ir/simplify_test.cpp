// Indices: the simplifier, affine forms, intervals and the prover.

#include <sys/wait.h>
#include <unistd.h>

#include <set>
#include <thread>

#include "ir/evaluate.h"
#include "ir/interval.h"
#include "ir/prove.h"
#include "support_dice.h"
#include "support_index.h"

namespace tilewright::core {
namespace {

const Expr x = index_variable("x");
const Expr y = index_variable("y");
const Expr lane = index_variable("lane", {0, 7});

/// An operation on indices that is not simplified.
Expr raw(Op op, const IndexOperand& a, const IndexOperand& b) {
    return make(op, op >= Op::Eq && op <= Op::Le ? Bool() : index_type, {a, b});
}

Expr raw_cast(Type type, const Expr& e) {
    return make(Op::Cast, type, {e});
}

std::vector<Values> grid() {
    std::vector<Values> points;
    for (const int i :
         {INT32_MIN, -300, -9, -8, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 7, 8, 19, 300}) {
        for (const int j : {-8, -5, -2, -1, 0, 1, 2, 3, 6, 9, INT32_MAX}) {
            for (const int k : {0, 3, 7}) {
                points.push_back({{x, Scalar::of_int(index_type, i)},
                                  {y, Scalar::of_int(index_type, j)},
                                  {lane, Scalar::of_int(index_type, k)}});
            }
        }
    }
    return points;
}

testing::AssertionResult have_equal_values(const Expr& a, const Expr& b) {
    for (Values& point : grid()) {
        if (evaluate(a, point) == evaluate(b, point)) continue;
        return testing::AssertionFailure() << fmt::format(
                   "{} differs from {} at x = {}, y = {}, lane = {}", to_string(b), to_string(a),
                   point[x].to_string(), point[y].to_string(), point[lane].to_string());
    }
    return testing::AssertionSuccess();
}

struct Example {
    std::string_view rule;
    Expr before;
    Expr after;
};

Expr effect(Op op, const Expr& value, const Expr& condition) {
    return named(op, value->type, Symbol("x"), {value, condition});
}

std::vector<Example> examples() {
    const Expr negative = less(x, 0);
    const Expr byte = raw_cast(UInt(8), x);
    return {
        {"harmless-effect", effect(Op::Require, x, truth(true)), x},
        {"harmless-effect", effect(Op::Print, x, truth(false)), x},
        {"fold-constants", raw(Op::Div, -7, 2), index_constant(-4)},
        {"select-as-extremum", make(Op::Select, index_type, {less(0, x), x - 1, index_constant(0)}),
         max(x - 1, 0)},
        {"select-as-extremum", make(Op::Select, index_type, {at_most(x, y), x, y}), min(x, y)},
        {"fold-constants", raw_cast(UInt(8), float_constant(Float(32), 300)),
         int_constant(UInt(8), 255)},
        {"only-value", raw(Op::Div, lane, 8), index_constant(0)},
        {"needless-cast", raw_cast(index_type, x), x},
        {"needless-cast", raw_cast(index_type, raw_cast(Int(32), x)), x},
        {"needless-cast", raw_cast(Float(32), raw_cast(Int(16), byte)), raw_cast(Float(32), byte)},
        {"known-select", make(Op::Select, index_type, {truth(false), x, y}), y},
        {"known-select", make(Op::Select, index_type, {negative, y, y}), y},
        {"known-logic", make(Op::And, Bool(), {truth(true), negative}), negative},
        {"known-logic", make(Op::Or, Bool(), {negative, truth(true)}), truth(true)},
        {"known-logic", make(Op::Or, Bool(), {negative, negative}), negative},
        {"canonical-sum", raw(Op::Sub, x + y + 3, y + 3), x},
        {"canonical-sum", raw(Op::Mul, 2, x + 1), raw(Op::Add, raw(Op::Mul, x, 2), 2)},
        {"whole-multiples", raw(Op::Div, (4 * x) + y + 9, 4), x + 2 + raw(Op::Div, y + 1, 4)},
        {"whole-multiples", raw(Op::Mod, (4 * x) + y - 3, 4), raw(Op::Mod, y + 1, 4)},
        {"common-factor", raw(Op::Div, (2 * x) + 1, 4), raw(Op::Div, x, 2)},
        {"nested-division", raw(Op::Div, (x / 2) + 1, 2), raw(Op::Div, x + 2, 4)},
        {"small-remainder", raw(Op::Mod, lane, 8), lane},
        {"dominant-operand", raw(Op::Min, x + 1, x), x},
        {"dominant-operand", raw(Op::Max, lane, 0), lane},
        {"canonical-nest", raw(Op::Min, min(x + 1, y), x), min(x, y)},
        {"canonical-nest", raw(Op::Max, max(y - x, 8), lane - x), max(max(y, lane) - x, 8)},
        {"shared-terms", raw(Op::Min, y - x, lane - x), min(y, lane) - x},
        {"operand-order", raw(Op::Min, 8, 27 - x), raw(Op::Min, 27 - x, 8)},
        {"known-comparison", raw(Op::Lt, x, x + 1), truth(true)},
        {"known-comparison", raw(Op::Le, max(x, y) + 1, y), truth(false)},
        {"known-comparison", raw(Op::Eq, x + lane + 1, x), truth(false)},
    };
}

TEST(Expressions, CanBeBuiltAfterAForkWhileAnotherThreadBuildsThem) {
    const auto work = [](int i) { return index_variable(std::to_string(i % 100)) + i; };
    const std::jthread other([&](const std::stop_token& stop) {
        for (int i = 0; !stop.stop_requested(); i = (i + 1) % 1000) work(i);
    });
    for (int i = 0; i < 50; ++i) {
        const pid_t child = fork();
        if (child == 0) {
            // Turns a deadlock into a failure.
            alarm(60);
            _exit(work(i) == work(i) ? 0 : 1);
        }
        int status = -1;
        waitpid(child, &status, 0);
        ASSERT_EQ(status, 0);
    }
}

TEST(Rules, EachHasAnExample) {
    std::set<std::string_view> names;
    for (const Rule& rule : simplifier_rules()) names.insert(rule.name);
    std::set<std::string_view> shown;
    for (const Example& example : examples()) shown.insert(example.rule);
    EXPECT_EQ(shown, names);
}

TEST(Rules, EachFiresAndKeepsValues) {
    for (const auto& [name, before, after] : examples()) {
        SCOPED_TRACE(fmt::format("{} on {}", name, to_string(before)));
        // No rule that is tried earlier may take the example.
        const auto fires = [&e = before](const Rule& rule) { return bool(rule.apply(e)); };
        const auto first = std::ranges::find_if(simplifier_rules(), fires);
        ASSERT_TRUE(first != simplifier_rules().end());
        EXPECT_EQ(first->name, name);
        EXPECT_EQ(first->apply(before), after);
        EXPECT_TRUE(have_equal_values(before, after));
    }
}

TEST(Rules, KeepEffectsTuplesAndComponents) {
    const Expr one = int_constant(Int(32), 1);
    const Expr failure = effect(Op::Require, one, truth(false));
    const Expr shown = effect(Op::Print, x, truth(true));
    const Expr undefined = make(Op::Undef, Int(32), {});
    const auto part = [](int component) { return element(Int(32), Symbol("f"), component, {x}); };
    for (const Expr& e : {
             failure,
             effect(Op::Print, one, truth(true)),
             make(Op::Add, Int(32), {failure, one}),
             make(Op::Select, Int(32), {truth(true), one, failure}),
             make(Op::And, Bool(), {truth(false), raw(Op::Lt, shown, y)}),
             raw(Op::Sub, shown, shown),
             tuple({one, part(0)}),
             make(Op::Select, Int(32), {less(x, 0), part(0), part(1)}),
             make(Op::Select, Int(32), {less(x, 0), one, undefined}),
         }) {
        EXPECT_EQ(simplify(e), e);
    }
    EXPECT_EQ(simplify(make(Op::Select, Int(32), {truth(false), one, failure})), failure);
    EXPECT_FALSE(uses(failure, Symbol("x")));
}

TEST(Rules, LeaveWhatOnlyLooksRedundant) {
    const Expr word = variable(Symbol("word"), Int(32));
    const Expr real = variable(Symbol("real"), Float(32));
    const Expr successor = make(Op::Add, Int(32), {word, int_constant(Int(32), 1)});
    for (const Expr& e : {
             raw_cast(Int(32), raw_cast(UInt(8), word)),
             raw_cast(Int(32), raw_cast(Float(32), word)),
             raw_cast(Float(32), raw_cast(Int(32), real)),
             make(Op::Lt, Bool(), {word, successor}),
             make(Op::Min, Int(32), {word, successor}),
             make(Op::Sub, Float(32), {real, real}),
             make(Op::Eq, Bool(), {real, real}),
             make(Op::Mul, Float(32), {real, float_constant(Float(32), 0)}),
             raw(Op::Mod, lane, 7),
         }) {
        EXPECT_EQ(simplify(e), e);
    }
}

TEST(Simplify, EqualBoundsAreOneExpression) {
    EXPECT_EQ(min(8, 27 - x), min(27 - x, 8));
    EXPECT_EQ(max(x, y), max(y, x));
    EXPECT_EQ((x + y) * 2 - y, y + x + x);
}

/// The extremum of `operands`, in a random order and grouping.
Expr random_nest(Op op, std::vector<Expr> operands, Dice& dice) {
    const auto take = [&] {
        std::swap(operands[dice.between(0, static_cast<int>(operands.size()) - 1)],
                  operands.back());
        Expr taken = operands.back();
        operands.pop_back();
        return taken;
    };
    while (operands.size() > 1) operands.push_back(build(op, index_type, {take(), take()}));
    return operands.front();
}

TEST(Simplify, NestsDropWhatIsRepeatedOrDominated) {
    EXPECT_EQ(min(min(8, 27 - x), min(y, 27 - x)), min(min(y, 8), 27 - x));
    EXPECT_EQ(min(min(min(x + 2, y), 9), min(x, 12)), min(x, min(9, y)));
    EXPECT_EQ(max(max(max(lane, y), x), 7), max(x, max(y, 7)));
    EXPECT_EQ(min(x + min(y - x, 7), min(y + 1, 20)), min(min(x + 7, 20), y));
}

TEST(Simplify, ANestIsOneExpressionInAnyOrderAndGrouping) {
    Dice dice(5);
    for (int i = 0; i < 120; ++i) {
        const Op op = dice.pick<Op>({Op::Min, Op::Max});
        std::vector<Expr> operands(dice.between(3, 8));
        Expr plain;
        for (Expr& operand : operands) {
            operand = (dice.between(-1, 2) * x) + (dice.between(-1, 1) * y) +
                      (dice.between(0, 1) * lane) + dice.between(-9, 9);
            plain = plain ? raw(op, plain, operand) : operand;
        }
        const Expr first = simplify(plain);
        ASSERT_TRUE(have_equal_values(plain, first));
        ASSERT_EQ(to_string(simplify(first)), to_string(first));
        for (int order = 0; order < 6; ++order)
            ASSERT_EQ(to_string(random_nest(op, operands, dice)), to_string(first));
    }
}

TEST(Simplify, AVeryLongNestKeepsItsValue) {
    Expr plain = x;
    for (int i = 2; i < 300; ++i) plain = raw(Op::Min, plain, (i * x) - (i * i * y));
    EXPECT_TRUE(have_equal_values(plain, simplify(plain)));
}

TEST(Simplify, SubstitutesAllAtOnce) {
    EXPECT_EQ(substitution({{x, y}, {y, x}})(x - (2 * y)), y - (2 * x));
    EXPECT_EQ(substitution({{x, index_constant(30)}})(min(8, 27 - x)), index_constant(-3));
}

Expr random_index(Dice& dice, int depth) {
    if (depth == 0) return dice.pick<Expr>({x, x, y, lane, index_constant(dice.between(-9, 9))});
    const Expr a = random_index(dice, depth - 1);
    const Op op = dice.pick<Op>(
        {Op::Add, Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Div, Op::Mod, Op::Min, Op::Max, Op::Lt});
    if (op == Op::Mul || op == Op::Div || op == Op::Mod) return raw(op, a, dice.between(-2, 6));
    const Expr b = random_index(dice, dice.between(0, depth - 1));
    if (op != Op::Lt) return raw(op, a, b);
    const Expr condition = raw(dice.pick<Op>({Op::Lt, Op::Le, Op::Eq, Op::Ne}), a, b);
    return make(Op::Select, index_type, {condition, a, random_index(dice, depth - 1)});
}

TEST(Simplify, KeepsTheValuesOfRandomIndices) {
    Dice dice(1);
    for (int i = 0; i < 250; ++i) {
        const Expr e = random_index(dice, 4);
        ASSERT_TRUE(have_equal_values(e, simplify(e)));
    }
}

/// Lowering relies on this for quasi-affine coordinates, and confines the others itself.
TEST(Interval, OfAnIndexNeverGrowsWhenATileShrinks) {
    const Expr lo = index_variable("lo");
    const Expr hi = index_variable("hi");
    Dice dice(4);
    for (int i = 0; i < 1000; ++i) {
        const Expr e = substitution({{y, x}, {lane, x}})(simplify(random_index(dice, 3)));
        const Interval general = IntervalAnalysis({{x, {lo, hi}}})(e);
        // A tile that is known to be one point gets formulas of its own.
        const Interval point = IntervalAnalysis({{x, {lo, lo}}})(e);
        const auto over = [&](const Interval& interval, int first, int last) {
            Values ends{{lo, Scalar::of_int(index_type, first)},
                        {hi, Scalar::of_int(index_type, last)}};
            return Range{evaluate(interval.lo, ends).as_int(),
                         evaluate(interval.hi, ends).as_int()};
        };
        const int first = dice.between(-20, 20);
        const int middle = first + dice.between(0, 9);
        const int last = middle + dice.between(0, 9);
        for (const Range& tile : {over(general, first, middle), over(general, middle, last),
                                  over(point, middle, middle)}) {
            ASSERT_TRUE(over(general, first, last).contains(tile))
                << fmt::format("{} over {}, {}, {}", to_string(e), first, middle, last);
        }
    }
}

TEST(Affine, CollectsTermsAndDropsThoseThatCancel) {
    // 3 (x + 2) - (y - x) + y
    const Expr e =
        raw(Op::Add, raw(Op::Sub, raw(Op::Mul, 3, raw(Op::Add, x, 2)), raw(Op::Sub, y, x)), y);
    const Affine form = affine(e);
    EXPECT_THAT(form.terms, testing::ElementsAre(Affine::Term{x, 4}));
    EXPECT_EQ(form.constant, 6);
    EXPECT_TRUE(have_equal_values(e, form.expr()));
    EXPECT_EQ(form.scaled(-2).expr(), -12 - (8 * x));
    EXPECT_EQ(form.scaled(0).expr(), index_constant(0));
}

TEST(Affine, TakesProductsAndQuotientsAsAtoms) {
    Affine form = affine((x * y) + (5 * (x / 2)) - lane + 1);
    const Affine taken = form.extract([](const Affine::Term& term) { return term.factor > 0; });
    EXPECT_THAT(taken.terms,
                testing::UnorderedElementsAre(Affine::Term{x * y, 1}, Affine::Term{x / 2, 5}));
    EXPECT_EQ(form.expr(), 1 - lane);
    EXPECT_EQ(form.range(), (Range{-6, 1}));
}

TEST(Affine, KnowsOnlyPositiveConstantDivisors) {
    EXPECT_EQ(constant_divisor(raw(Op::Mod, x, 3)), 3);
    for (const Expr& e : {raw(Op::Div, x, 0), raw(Op::Div, x, -2), raw(Op::Div, x, y), x * 3}) {
        EXPECT_EQ(constant_divisor(e), std::nullopt);
    }
}

TEST(Prover, BoundsWindows) {
    const auto clamped = [](const Expr& e) { return max(min(e, y), 0); };
    const Expr tile = min(4, 11 - x);
    EXPECT_EQ(largest_extent(clamped(x - 1), clamped(x + 1), 100), 3);
    EXPECT_EQ(largest_extent(x / 2, (x + 3) / 2, 100), 3);
    EXPECT_EQ(largest_extent((x - 1) / 2, (x + 1) / 2, 100), 2);
    EXPECT_EQ(largest_extent(x, x + tile - 1, 100), 4);
    EXPECT_EQ(largest_extent(clamped(x + lane), clamped(x + lane + min(3, y - x)), 100), 4);
    // Each of a tile's 4 elements stands for 2.
    EXPECT_EQ(largest_extent(2 * x, (2 * (x + tile)) - 1, 100), 8);
    EXPECT_EQ(largest_extent(x, x + 99, 100), 100);
    EXPECT_EQ(largest_extent(x, x + 100, 100), std::nullopt);
    EXPECT_EQ(largest_extent(x, y, 100), std::nullopt);
}

TEST(Prover, OrdersOnlyWhatAlwaysHolds) {
    EXPECT_TRUE(provably_le(min(x, y), max(x, lane)));
    EXPECT_TRUE(provably_le(4 * (x / 4), x));
    EXPECT_TRUE(provably_le(x, (4 * (x / 4)) + 3));
    EXPECT_FALSE(provably_le(x, (4 * (x / 4)) + 2));
    EXPECT_FALSE(provably_le(x / 2, x));
    EXPECT_FALSE(provably_le(max(x, y), x));
}

TEST(Prover, NeverUnderestimates) {
    Dice dice(2);
    int small_bounds = 0;
    for (int i = 0; i < 250; ++i) {
        const Expr a = simplify(random_index(dice, 3));
        const Expr b = substitution({{x, x + dice.between(1, 5)}})(a);
        const Wide bound = upper_bound(difference(b, a), dice.pick<int>({0, 3, 1000}));
        small_bounds += a != b && bound < 100 ? 1 : 0;
        for (Values& point : grid()) {
            ASSERT_TRUE(evaluate(b, point).as_int() - evaluate(a, point).as_int() <= bound)
                << to_string(b) << " minus " << to_string(a);
        }
    }
    EXPECT_GT(small_bounds, 50);
}

}  // namespace
}  // namespace tilewright::core
