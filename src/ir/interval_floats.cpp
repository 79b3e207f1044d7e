// Rounding keeps order, so an operation that is monotonic on reals is bounded by the same float
// operation on its operands' ends. That fails only where an end is infinite or NaN, which
// `Interval::valid` rules out when the program runs.

#include <cmath>

#include "ir/interval_rules.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// The ends that are present hold, and are finite.
Expr usable(const Interval& a) {
    std::vector<Expr> conditions;
    if (a.valid) conditions.push_back(a.valid);
    for (const Expr& end : {a.lo, a.hi}) {
        if (!end) continue;
        const Expr infinity = float_constant(end->type, INFINITY);
        conditions.push_back(build(Op::Lt, Bool(), {build(Op::Abs, end->type, {end}), infinity}));
    }
    return all_of(conditions);
}

/// The ends that are present hold. They may be infinite.
Expr holds(const Interval& a) {
    std::vector<Expr> conditions;
    if (a.valid) conditions.push_back(a.valid);
    for (const Expr& end : {a.lo, a.hi}) {
        if (end) conditions.push_back(build(Op::Eq, Bool(), {end, end}));
    }
    return all_of(conditions);
}

/// Applies `e` at every corner of its operands' intervals.
Interval corners(const Expr& e, std::span<const Interval> operands) {
    Interval result;
    std::vector<Expr> conditions;
    for (size_t i = 0; i < operands.size(); ++i) {
        if (!operands[i].lo || !operands[i].hi) return any_value(e);
        if (e[i]->type.is_float()) conditions.push_back(usable(operands[i]));
        result.maybe_nan |= operands[i].maybe_nan;
    }
    for (unsigned corner = 0; corner < 1U << operands.size(); ++corner) {
        std::vector<Expr> args;
        args.reserve(operands.size());
        for (size_t i = 0; i < operands.size(); ++i) {
            args.push_back((corner >> i & 1) != 0 ? operands[i].hi : operands[i].lo);
        }
        const Expr value = build(e->op, e->type, std::move(args));
        result.lo = corner == 0 ? value : build(Op::Min, e->type, {result.lo, value});
        result.hi = corner == 0 ? value : build(Op::Max, e->type, {result.hi, value});
    }
    result.valid = all_of(conditions);
    return result;
}

Interval provided(Interval bounds, const Expr& condition) {
    bounds.valid = all_of({usable(bounds), condition});
    return bounds;
}

Expr join(Op op, const Expr& a, const Expr& b) {
    return a && b ? build(op, a->type, {a, b}) : Expr();
}

/// A NaN on either side gives `b`: so only `b` can make the result NaN, or leave `a`'s bounds.
/// Where nothing is known of `a`, `b` still limits the result, which is what a clamp is for.
Interval float_extremum(Op op, Interval a, const Interval& b) {
    const Expr known = holds(a);
    if (a.lo) a.lo = select(known, a.lo, float_constant(a.lo->type, -INFINITY));
    if (a.hi) a.hi = select(known, a.hi, float_constant(a.hi->type, INFINITY));
    const auto tighter = [&](const Expr& of_a, const Expr& of_b) {
        if (!of_a || a.maybe_nan) return of_b;
        return of_b ? join(op, of_a, of_b) : of_a;
    };
    const Expr lo = op == Op::Min ? join(op, a.lo, b.lo) : tighter(a.lo, b.lo);
    const Expr hi = op == Op::Min ? tighter(a.hi, b.hi) : join(op, a.hi, b.hi);
    return {lo, hi, holds(b), b.maybe_nan};
}

}  // namespace

Interval float_interval(const Expr& e, std::span<const Interval> operands) {
    const Interval& a = operands.front();
    const Interval& b = operands.back();
    const Expr zero = float_constant(e->type, 0);
    const auto below = [](const Expr& x, const Expr& y) { return build(Op::Lt, Bool(), {x, y}); };
    switch (e->op) {
    case Op::Cast:
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Neg:
    case Op::Fma:
    case Op::Floor:
    case Op::Ceil:
    case Op::Round:
    case Op::Trunc: return corners(e, operands);
    case Op::Div:
        if (!b.lo || !b.hi) return any_value(e);
        return provided(corners(e, operands),
                        build(Op::Or, Bool(), {below(zero, b.lo), below(b.hi, zero)}));
    case Op::Abs: return {zero, corners(e, operands).hi, usable(a), a.maybe_nan};
    case Op::Sqrt:
        return {zero, a.hi ? build(Op::Sqrt, e->type, {join(Op::Max, a.hi, zero)}) : Expr(),
                holds(a), true};
    case Op::Min:
    case Op::Max: return float_extremum(e->op, a, b);
    case Op::Select: {
        const Interval& first = operands[1];
        return {join(Op::Min, first.lo, b.lo), join(Op::Max, first.hi, b.hi),
                all_of({holds(first), holds(b)}), first.maybe_nan || b.maybe_nan};
    }
    default: return any_value(e);
    }
}

Interval truncated_interval(const Expr& e, const Interval& operand) {
    const Interval any = any_value(e);
    const Expr known = holds(operand);
    const auto convert = [&](const Expr& end, const Expr& otherwise, Op with_zero) {
        if (!end || !any.lo || !any.hi) return otherwise;
        Expr bound = cast(index_type, cast(e->type, end));
        if (operand.maybe_nan) bound = build(with_zero, index_type, {bound, index_constant(0)});
        return select(known, bound, otherwise);
    };
    return {convert(operand.lo, any.lo, Op::Min), convert(operand.hi, any.hi, Op::Max)};
}

}  // namespace tilewright::core
