// Below 64 bits, most of these compute in a type twice as wide. That gives tight bounds, and is the
// form in which LLVM recognises instructions such as pavg, padds and pmulh.

#include "program/fixed_point.h"

#include "program/typing.h"

namespace tilewright::core {
namespace {

Expr number(const Expr& like, Wide value) {
    return int_constant(like->type, value);
}

Expr combine(Op op, const Expr& a, const Expr& b) {
    return make(op, a->type, {a, b});
}
Expr combine(Op op, const Expr& a, Wide b) {
    return combine(op, a, number(a, b));
}

Expr choose(const Expr& condition, const Expr& a, const Expr& b) {
    return make(Op::Select, a->type, {condition, a, b});
}
Expr less(const Expr& a, const Expr& b) {
    return make(Op::Lt, Bool(), {a, b});
}
Expr complement(const Expr& a) {
    return make(Op::Not, a->type, {a});
}

Expr as(Type type, const Expr& a) {
    return convert(type, a, {});
}
Expr as_unsigned(const Expr& a) {
    return as(a->type.with_code(Type::UInt), a);
}
bool can_widen(const Expr& a) {
    return a->type.bits() < 64;
}
Expr widen(const Expr& a) {
    return as(a->type.with_bits(2 * a->type.bits()), a);
}

/// An integer of 128 bits. `low` is u64, and `high` has the sign, if there is one.
struct Long {
    Expr high;
    Expr low;
};

Long long_product(const Expr& a, const Expr& b) {
    const auto top = [](const Expr& e) { return combine(Op::Shr, as_unsigned(e), 32); };
    const auto bottom = [](const Expr& e) { return combine(Op::And, as_unsigned(e), UINT32_MAX); };
    const auto multiply_add = [](const Expr& x, const Expr& y, const Expr& carry) {
        return combine(Op::Add, combine(Op::Mul, x, y), carry);
    };
    const Expr first = multiply_add(top(a), bottom(b), top(combine(Op::Mul, bottom(a), bottom(b))));
    const Expr second = multiply_add(bottom(a), top(b), bottom(first));
    Expr high =
        as(a->type, multiply_add(top(a), top(b), combine(Op::Add, top(first), top(second))));
    if (a->type.is_int()) {
        // Read as unsigned, a negative factor is 2^64 too large.
        high = combine(Op::Sub, high, combine(Op::And, combine(Op::Shr, a, 63), b));
        high = combine(Op::Sub, high, combine(Op::And, combine(Op::Shr, b, 63), a));
    }
    return {high, as_unsigned(combine(Op::Mul, a, b))};
}

/// `amount` is an i64. Past 64, the shift of `high` to the left turns into one to the right.
Long shift_right(const Long& value, const Expr& amount) {
    const Expr entering =
        combine(Op::Shl, value.high, combine(Op::Sub, number(amount, 64), amount));
    return {combine(Op::Shr, value.high, amount),
            combine(Op::Or, combine(Op::Shr, value.low, amount), as_unsigned(entering))};
}

Expr saturate_long(const Long& value) {
    const Expr low = as(value.high->type, value.low);
    const auto sign = [](const Expr& e) {
        return e->type.is_int() ? combine(Op::Shr, e, 63) : number(e, 0);
    };
    return choose(make(Op::Eq, Bool(), {value.high, sign(low)}), low,
                  combine(Op::Xor, sign(value.high), range_of(low->type).hi));
}

Expr scaled_long_product(const Expr& a, const Expr& b, const Expr& amount, Rounding rounding) {
    const Long product = long_product(a, b);
    // From 129 on, even the bit that decides the rounding has been shifted out.
    const Expr steps = as(Int(64), combine(Op::Min, amount, 129));
    const Long floor = shift_right(product, steps);
    if (rounding == Rounding::down) return saturate_long(floor);
    // With no steps, this moves a zero in from the right.
    const Expr half = combine(Op::And, shift_right(product, combine(Op::Sub, steps, 1)).low, 1);
    const Expr low = combine(Op::Add, floor.low, half);
    return saturate_long({combine(Op::Add, floor.high, as(a->type, less(low, half))), low});
}

}  // namespace

Expr saturate(Type type, Expr value) {
    const Range limits = range_of(type);
    if (value->range.hi > limits.hi) value = combine(Op::Min, value, limits.hi);
    if (value->range.lo < limits.lo) value = combine(Op::Max, value, limits.lo);
    return as(type, value);
}

Expr distance(const Expr& a, const Expr& b) {
    return combine(Op::Sub, as_unsigned(combine(Op::Max, a, b)),
                   as_unsigned(combine(Op::Min, a, b)));
}

Expr saturating(Op op, const Expr& a, const Expr& b) {
    const bool adds = op == Op::Add;
    if (a->type.is_uint()) {
        return combine(op, adds ? combine(Op::Min, a, complement(b)) : combine(Op::Max, a, b), b);
    }
    if (can_widen(a)) return saturate(a->type, combine(op, widen(a), widen(b)));
    // Moves `a` to where the operation cannot overflow.
    const Op undo = adds ? Op::Sub : Op::Add;
    const Expr gain = combine(adds ? Op::Max : Op::Min, b, 0);
    const Expr loss = combine(adds ? Op::Min : Op::Max, b, 0);
    const Expr highest = combine(undo, number(a, INT64_MAX), gain);
    const Expr lowest = combine(undo, number(a, INT64_MIN), loss);
    return combine(op, combine(Op::Max, combine(Op::Min, a, highest), lowest), b);
}

Expr halving(Op op, const Expr& a, const Expr& b) {
    if (can_widen(a)) return as(a->type, combine(Op::Shr, combine(op, widen(a), widen(b)), 1));
    const Expr carries = combine(Op::And, op == Op::Add ? a : complement(a), b);
    const Expr halves = combine(op, combine(Op::Shr, a, 1), combine(Op::Shr, b, 1));
    return combine(op, halves, combine(Op::And, carries, 1));
}

Expr rounded_mean(const Expr& a, const Expr& b) {
    if (!can_widen(a)) {
        return combine(Op::Sub, combine(Op::Or, a, b), combine(Op::Shr, combine(Op::Xor, a, b), 1));
    }
    const Expr sum = combine(Op::Add, widen(a), widen(b));
    return as(a->type, combine(Op::Shr, combine(Op::Add, sum, 1), 1));
}

Expr round_shift(const Expr& shift) {
    const Expr& amount = shift[1];
    const bool is_right = shift->op == Op::Shr;
    if (is_right ? amount->range.hi <= 0 : amount->range.lo >= 0) return shift;
    const Expr zero = number(amount, 0);
    const Expr one_short = combine(is_right ? Op::Sub : Op::Add, amount, 1);
    const Expr half = combine(Op::And, combine(shift->op, shift[0], one_short), 1);
    const Expr loses_bits = is_right ? less(zero, amount) : less(amount, zero);
    return combine(Op::Add, shift, choose(loses_bits, half, number(half, 0)));
}

Expr scaled_product(const Expr& a, const Expr& b, const Expr& amount, Rounding rounding) {
    if (!can_widen(a)) return scaled_long_product(a, b, amount, rounding);
    const Expr floor = combine(Op::Shr, combine(Op::Mul, widen(a), widen(b)), widen(amount));
    return saturate(a->type, rounding == Rounding::down ? floor : round_shift(floor));
}

Expr towards_zero(Op op, const Expr& a, const Expr& b) {
    if (a->range.lo >= 0) return combine(op, a, b);
    // Just under one divisor more turns rounding down into rounding up.
    const Expr size = make(Op::Abs, b->type.with_code(Type::UInt), {b});
    const Expr almost = as(a->type, combine(Op::Sub, combine(Op::Max, size, 1), 1));
    const Expr bias = choose(less(a, number(a, 0)), almost, number(a, 0));
    const Expr result = combine(op, combine(Op::Add, a, bias), b);
    return op == Op::Div ? result : combine(Op::Sub, result, bias);
}

Expr blend(const Expr& a, const Expr& b, const Expr& weight) {
    const Type type = a->type;
    const Wide middle = Wide{1} << (type.bits() - 1);
    if (type.is_int()) {
        // Flipping the sign bit maps signed to unsigned in order, and back.
        const auto flip = [&](const Expr& e) { return combine(Op::Xor, as_unsigned(e), middle); };
        return as(type, flip(blend(flip(a), flip(b), weight)));
    }
    const Expr sum = combine(Op::Add, combine(Op::Mul, widen(a), widen(complement(weight))),
                             combine(Op::Mul, widen(b), widen(weight)));
    // Divides by 2^n - 1, exactly for every sum up to its square.
    const Expr raised = combine(Op::Add, sum, middle);
    const Expr scaled = combine(Op::Add, raised, combine(Op::Shr, raised, type.bits()));
    return as(type, combine(Op::Shr, scaled, type.bits()));
}

}  // namespace tilewright::core
