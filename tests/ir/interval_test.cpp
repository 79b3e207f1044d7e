// Constant ranges and symbolic intervals.

#include "ir/interval.h"

#include <cmath>

#include "ir/evaluate.h"
#include "support_dice.h"
#include "support_index.h"

namespace tilewright::core {
namespace {

using Ends = std::pair<int64_t, int64_t>;

const Expr n = variable(Symbol("n"), Int(32));
const Expr real = variable(Symbol("real"), Float(32));

Expr binary(Op op, const Expr& a, double b) {
    const Type type = a->type;
    return make(
        op, type,
        {a, type.is_float() ? float_constant(type, b) : int_constant(type, std::lround(b))});
}

Expr convert(Type type, const Expr& e) {
    return make(Op::Cast, type, {e});
}

Ends range(const Expr& e) {
    return {e->range.lo, e->range.hi};
}

TEST(Range, FollowsOperationsUntilTheyMayWrap) {
    const Expr byte = variable(Symbol("byte"), UInt(8));
    const Expr wide = convert(Int(16), byte);
    EXPECT_EQ(range(binary(Op::Mul, wide, -3)), Ends(-765, 0));
    EXPECT_EQ(range(binary(Op::Mul, wide, 129)), Ends(-32768, 32767));
    EXPECT_EQ(range(binary(Op::Add, byte, 1)), Ends(0, 255));
    EXPECT_EQ(range(binary(Op::Div, binary(Op::Sub, wide, 7), 2)), Ends(-4, 124));
    EXPECT_EQ(range(binary(Op::Shr, byte, 4)), Ends(0, 15));
    EXPECT_EQ(range(binary(Op::Mod, n, -5)), Ends(0, 4));
    EXPECT_EQ(range(binary(Op::And, n, 63)), Ends(0, 63));
    EXPECT_EQ(range(binary(Op::Max, binary(Op::Min, n, 9), 2)), Ends(2, 9));
    EXPECT_EQ(range(make(Op::Abs, UInt(32), {n})), Ends(0, int64_t{1} << 31));
    EXPECT_EQ(range(convert(Int(8), real)), Ends(-128, 127));
}

/// The bounds of an integer while `n` is in [lo, hi], and `real` may be anything.
Ends bounds(const Expr& e, int lo, int hi) {
    IntervalAnalysis analysis(
        {{n, {index_constant(lo), index_constant(hi)}}, {real, {{}, {}, {}, true}}});
    const Interval& result = analysis(e);
    return {as_int(result.lo).value(), as_int(result.hi).value()};
}

TEST(Interval, IsTightOnIntegers) {
    EXPECT_EQ(bounds(binary(Op::Mul, n, -2), -3, 5), Ends(-10, 6));
    EXPECT_EQ(bounds(binary(Op::Div, n, 2), -7, 7), Ends(-4, 3));
    EXPECT_EQ(bounds(binary(Op::Shl, n, 3), 1, 2), Ends(8, 16));
    EXPECT_EQ(bounds(make(Op::Abs, UInt(32), {n}), -9, 4), Ends(0, 9));
    EXPECT_EQ(bounds(binary(Op::Mod, n, 4), 6, 6), Ends(2, 2));
}

TEST(Interval, WidensToTheTypeWhereAValueWraps) {
    const Expr byte = convert(UInt(8), binary(Op::Add, n, 10));
    EXPECT_EQ(bounds(byte, 0, 245), Ends(10, 255));
    EXPECT_EQ(bounds(byte, 0, 246), Ends(0, 255));
    EXPECT_EQ(bounds(binary(Op::Add, n, 1), 0, INT32_MAX), Ends(INT32_MIN, INT32_MAX));
}

TEST(Interval, AllowsForNanBecomingZero) {
    const auto constant_first = [](Op op, double a, const Expr& b) {
        return make(op, Float(32), {float_constant(Float(32), a), b});
    };
    // A NaN gives the second operand of min and max, so only this order removes it.
    const Expr clamped = binary(Op::Max, binary(Op::Min, real, 9), 2);
    const Expr leaky = constant_first(Op::Max, 2, constant_first(Op::Min, 9, real));
    EXPECT_EQ(bounds(convert(Int(32), clamped), 0, 0), Ends(2, 9));
    EXPECT_EQ(bounds(convert(Int(32), leaky), 0, 0), Ends(0, 9));
}

const std::vector<Type> types = {UInt(8),  Int(8),  UInt(16),  Int(32),   Int(32),  UInt(32),
                                 UInt(64), Int(64), Float(32), Float(32), Float(64)};
const std::vector<int64_t> integers = {INT32_MIN, -70000, -129, -128, -7,  -1,  0,     1,
                                       2,         3,      8,    31,   127, 255, 65536, INT32_MAX};
const std::vector<double> reals = {-INFINITY, -3e38, -300.5, -1,  -0.0, 0,       1e-40,
                                   0.5,       2,     255,    3e9, 3e38, INFINITY};

Expr random_leaf(Dice& dice, Type type) {
    if (dice.between(0, 2) > 0) {
        const Expr var = dice.pick<Expr>({n, n, type.is_float() ? real : n});
        return convert(type, var);
    }
    if (!type.is_float()) return int_constant(type, dice.pick(integers));
    return float_constant(type, dice.between(0, 15) == 0 ? NAN : dice.pick(reals));
}

Expr random_value(Dice& dice, Type type, int depth) {
    if (depth <= 0) return random_leaf(dice, type);
    const auto operand = [&](Type of) {
        return random_value(dice, of, depth - dice.between(1, 2));
    };
    std::vector<Op> ops = {Op::Cast, Op::Cast, Op::Add, Op::Sub,    Op::Mul,
                           Op::Div,  Op::Min,  Op::Max, Op::Select, Op::Abs};
    if (type.is_float()) {
        ops.insert(ops.end(), {Op::Neg, Op::Sqrt, Op::Floor, Op::Round, Op::Fma});
    } else {
        ops.insert(ops.end(), {Op::Mod, Op::And, Op::Or, Op::Xor, Op::Not, Op::Shl, Op::Shr});
    }
    switch (const Op op = dice.pick(ops)) {
    case Op::Cast: return convert(type, operand(dice.pick(types)));
    case Op::Select: {
        const Type compared = dice.pick(types);
        const Expr condition = make(Op::Lt, Bool(), {operand(compared), operand(compared)});
        return make(op, type, {condition, operand(type), operand(type)});
    }
    case Op::Abs:
        if (type.is_int()) return operand(type);
        return make(op, type, {operand(type.is_float() ? type : type.with_code(Type::Int))});
    case Op::Neg:
    case Op::Not:
    case Op::Sqrt:
    case Op::Floor:
    case Op::Round: return make(op, type, {operand(type)});
    case Op::Fma: return make(op, type, {operand(type), operand(type), operand(type)});
    default: return make(op, type, {operand(type), operand(type)});
    }
}

/// Bounds in terms of the ends of `n` and `real`, which get their values later, as a tile's do.
class SymbolicIntervals : public testing::Test {
protected:
    const Expr n_lo = index_variable("n_lo");
    const Expr n_hi = index_variable("n_hi");
    const Expr real_lo = variable(Symbol("real_lo"), Float(32));
    const Expr real_hi = variable(Symbol("real_hi"), Float(32));
    Dice dice{3};

    Interval analyse(const Expr& e) const {
        return IntervalAnalysis({{n, {n_lo, n_hi}}, {real, {real_lo, real_hi, {}, true}}})(e);
    }

    template <typename T>
    std::array<T, 3> sorted_picks(const std::vector<T>& choices) {
        std::array<T, 3> picks{dice.pick(choices), dice.pick(choices), dice.pick(choices)};
        std::ranges::sort(picks);
        return picks;
    }

    Values random_point() {
        const auto whole = sorted_picks(integers);
        const auto part = sorted_picks(reals);
        return {{n_lo, Scalar::of_int(index_type, whole[0])},
                {n, Scalar::of_int(Int(32), whole[1])},
                {n_hi, Scalar::of_int(index_type, whole[2])},
                {real_lo, Scalar::of_float(Float(32), part[0])},
                {real, Scalar::of_float(Float(32), dice.between(0, 7) == 0 ? NAN : part[1])},
                {real_hi, Scalar::of_float(Float(32), part[2])}};
    }

    std::string describe(const Expr& e, const Values& point) const {
        std::string text = to_string(e) + " with";
        for (const Expr& var : {n_lo, n, n_hi, real_lo, real, real_hi}) {
            text += fmt::format(" {} = {}", var->name, point.at(var).to_string());
        }
        return text;
    }
};

bool holds(const Interval& interval, const Scalar& value, Values& point) {
    const auto end = [&](const Expr& e) { return evaluate(e, point); };
    if (!value.type.is_float()) {
        return (!interval.lo || end(interval.lo).as_int() <= value.as_int()) &&
               (!interval.hi || value.as_int() <= end(interval.hi).as_int());
    }
    if (interval.valid && end(interval.valid).bits == 0) return true;
    const double number = value.as_double();
    if (std::isnan(number)) {
        return interval.maybe_nan ||
               (interval.is_point() && std::isnan(end(interval.lo).as_double()));
    }
    return (!interval.lo || end(interval.lo).as_double() <= number) &&
           (!interval.hi || number <= end(interval.hi).as_double());
}

TEST_F(SymbolicIntervals, HoldEveryValueOfRandomExpressions) {
    for (int i = 0; i < 4000; ++i) {
        const Expr e = random_value(dice, dice.pick(types), 3);
        const Interval interval = analyse(e);
        const Expr simplified = simplify(e);
        for (int j = 0; j < 20; ++j) {
            Values point = random_point();
            const Scalar value = evaluate(e, point);
            ASSERT_TRUE(holds(interval, value, point)) << describe(e, point);
            if (e->type.is_float()) continue;
            ASSERT_TRUE(e->range.contains({value.as_int(), value.as_int()})) << describe(e, point);
            ASSERT_TRUE(evaluate(simplified, point) == value) << describe(e, point);
        }
    }
}

TEST_F(SymbolicIntervals, DoNotOverflowTheirOwnEnds) {
    const Expr word = convert(UInt(32), n);
    const Expr rest = make(Op::Mod, UInt(32), {int_constant(UInt(32), 127), word});
    const Expr e = make(Op::Mul, UInt(32), {rest, make(Op::Shr, UInt(32), {word, word})});
    Values point{{n_lo, Scalar::of_int(index_type, INT32_MIN)},
                 {n, Scalar::of_int(Int(32), -129)},
                 {n_hi, Scalar::of_int(index_type, 127)}};
    EXPECT_TRUE(holds(analyse(e), evaluate(e, point), point));
}

}  // namespace
}  // namespace tilewright::core
