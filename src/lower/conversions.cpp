#include "lower/conversions.h"

#include <cmath>

#include "lower/widths.h"

namespace tilewright::core {
namespace {

constexpr double i32_limit = 0x1p31;

/// For a value that is not NaN.
Wide nearest_i32(double value) {
    return static_cast<int64_t>(std::clamp(value, -i32_limit, i32_limit - 1));
}

}  // namespace

Expr clamped(Expr e, const Range& limits) {
    if (e->range.hi > limits.hi) e = operate(Op::Min, e, limits.hi);
    return e->range.lo < limits.lo ? operate(Op::Max, e, limits.lo) : e;
}

bool FloatConverter::is_below_i32_limit(const Expr& value) {
    return bounds(value).hi < i32_limit;
}

Expr FloatConverter::to_i32(Expr value, const Range& limits) {
    const Type real = value->type;
    const Type i32 = Int(32, real.lanes());
    const auto test = [&](Op op, const Expr& a) {
        return make(op, Bool(real.lanes()), {a, value});
    };
    // The instruction makes NaN the least i32, which a lower limit of 0 or more mends.
    const bool tests_nan = bounds(value).maybe_nan && limits.lo < 0;
    if (value->op == Op::Max && !tests_nan) {
        const Bounds least = bounds(value[1]);
        if (!least.maybe_nan && least.hi <= static_cast<double>(limits.lo)) value = value[0];
    }
    const Primitive kind = value->op == Op::Round ? Primitive::round : Primitive::truncate;
    const bool truncates = value->op == Op::Trunc ||
                           (value->op == Op::Floor && (limits.lo >= 0 || bounds(value).lo >= 0));
    if (truncates || kind == Primitive::round) value = value[0];
    if (tests_nan) value = make(Op::Select, real, {test(Op::Eq, value), value, splat(real, 0)});

    Bounds reach = bounds(value);
    if (reach.hi >= i32_limit && exact_integers(real).contains({limits.hi, limits.hi})) {
        // In this order, NaN stays.
        value = operate(Op::Min, splat(real, limits.hi), value);
        reach.hi = static_cast<double>(limits.hi);
        reach.lo = std::min(reach.lo, reach.hi);
    }
    const auto as_integer = [&](double end) {
        return nearest_i32(kind == Primitive::round ? std::nearbyint(end) : end);
    };
    const bool overflows = reach.hi >= i32_limit;
    const Wide least = reach.maybe_nan || overflows ? INT32_MIN : as_integer(reach.lo);
    Expr result = primitive(kind, i32, {value}, {least, as_integer(reach.hi)});
    if (overflows) {
        const Expr is_large = test(Op::Le, splat(real, Wide{1} << 31));
        result = make(Op::Select, i32, {is_large, splat(i32, INT32_MAX), result});
    }
    return clamped(result, limits);
}

FloatConverter::Bounds FloatConverter::bounds(const Expr& e) {
    if (!e->type.is_float())
        return {static_cast<double>(e->range.lo), static_cast<double>(e->range.hi), false};
    if (const auto found = known_.find(e); found != known_.end()) return found->second;
    const Bounds derived = derive(e);
    return known_[e] = derived;
}

FloatConverter::Bounds FloatConverter::derive(const Expr& e) {
    const auto either = [](const Bounds& a, const Bounds& b) {
        return Bounds{std::min(a.lo, b.lo), std::max(a.hi, b.hi), a.maybe_nan || b.maybe_nan};
    };
    const Bounds unknown{-INFINITY, INFINITY, true};
    if (e->type.element_of() != Float(32)) return unknown;
    switch (e->op) {
    case Op::Const: {
        const double value = e->value().as_double();
        return std::isnan(value) ? unknown : Bounds{value, value, false};
    }
    case Op::Broadcast:
    case Op::Likely: return bounds(e[0]);
    case Op::Shuffle: return either(bounds(e[0]), bounds(e->args.back()));
    case Op::Select: return either(bounds(e[1]), bounds(e[2]));
    case Op::Abs: {
        const Bounds a = bounds(e[0]);
        return {0, std::max(-a.lo, a.hi), a.maybe_nan};
    }
    case Op::Min:
    case Op::Max: {
        // A NaN on either side gives `b`.
        const Bounds a = bounds(e[0]);
        const Bounds b = bounds(e[1]);
        Bounds result = either(a, b);
        if (e->op == Op::Min) result.hi = a.maybe_nan ? b.hi : std::min(a.hi, b.hi);
        if (e->op == Op::Max) result.lo = a.maybe_nan ? b.lo : std::max(a.lo, b.lo);
        return {result.lo, result.hi, b.maybe_nan};
    }
    case Op::Cast: return e[0]->type.bits() < 64 ? at_corners(e) : unknown;
    case Op::Div: return bounds(e[1]).lo > 0 ? at_corners(e) : unknown;
    case Op::Sqrt: return bounds(e[0]).lo >= 0 ? at_corners(e) : unknown;
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Neg:
    case Op::Fma:
    case Op::Floor:
    case Op::Ceil:
    case Op::Round:
    case Op::Trunc: return at_corners(e);
    default: return unknown;
    }
}

/// Rounding keeps order, so the operation itself gives the bounds, if its operands are finite.
FloatConverter::Bounds FloatConverter::at_corners(const Expr& e) {
    Bounds result{INFINITY, -INFINITY, false};
    for (unsigned corner = 0; corner < 1U << e->args.size(); ++corner) {
        std::vector<Scalar> operands;
        for (const Expr& arg : e->args) {
            const Bounds ends = bounds(arg);
            const double end = (corner >> operands.size() & 1) != 0 ? ends.hi : ends.lo;
            if (std::isinf(end)) return {-INFINITY, INFINITY, true};
            result.maybe_nan |= ends.maybe_nan;
            const Type type = arg->type.element_of();
            operands.push_back(type.is_float() ? Scalar::of_float(type, end)
                                               : Scalar::of_int(type, static_cast<int64_t>(end)));
        }
        const double value = apply(e->op, Float(32), operands).as_double();
        result = {std::min(result.lo, value), std::max(result.hi, value), result.maybe_nan};
    }
    return result;
}

}  // namespace tilewright::core
