// The built-in functions of integers. A few take floats too.
#include <algorithm>

#include "program/fixed_point.h"
#include "program/typing_builtins.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using Use = BuiltinUse;

void require_integers(const Use& use) {
    for (const Typed& arg : use.args) {
        if (!arg.expr->type.is_float() && !arg.expr->type.is_bool()) continue;
        fail(use.where, "`{}` needs integers, not {}\n  cast to an integer type", use.name,
             stand_alone(arg)->type.to_string());
    }
}

/// The first two arguments in one type. As in Halide, a bare integer does not adapt here.
OperandPair matched(const Use& use) {
    const auto settled = [](const Typed& arg) {
        return arg.expr->type.is_float() ? arg : Typed{stand_alone(arg)};
    };
    return promote_numbers(use.name, settled(use.args[0]), settled(use.args[1]), use.where);
}

OperandPair matched_integers(const Use& use) {
    require_integers(use);
    return matched(use);
}

Expr absolute_difference(const Use& use) {
    const auto [a, b] = matched(use);
    if (!a->type.is_float()) return distance(a, b);
    return make(Op::Abs, a->type, {make(Op::Sub, a->type, {a, b})});
}

Expr saturating_sum(const Use& use) {
    const auto [a, b] = matched_integers(use);
    return saturating(use.op, a, b);
}

Expr halving_sum(const Use& use) {
    const auto [a, b] = matched_integers(use);
    return halving(use.op, a, b);
}

Expr rounding_halving_sum(const Use& use) {
    const auto [a, b] = matched_integers(use);
    return rounded_mean(a, b);
}

Type twice_as_wide(const Use& use, Type type) {
    if (type.bits() < 64) return type.widen();
    fail(use.where, "`{}` has no type twice as wide as {}\n  cast the operands to 32 bits or fewer",
         use.name, type.to_string());
}

Expr widening(const Use& use) {
    auto [a, b] = matched(use);
    Type type = twice_as_wide(use, a->type);
    if (use.op == Op::Sub && type.is_uint()) type = type.with_code(Type::Int);
    if (use.op == Op::Mul && !type.is_float()) {
        // Each factor keeps its own sign.
        a = stand_alone(use.args[0]);
        b = stand_alone(use.args[1]);
    }
    return make(use.op, type, {convert(type, a, use.where), convert(type, b, use.where)});
}

Expr rounding_shift(const Use& use) {
    require_integers(use);
    return round_shift(
        binary_operator(use.op == Op::Shl ? "<<" : ">>", use.args[0], use.args[1], use.where));
}

template <Rounding Mode>
Expr multiply_and_shift(const Use& use) {
    const auto [a, b] = matched_integers(use);
    const Typed& given = use.args[2];
    if (given.is_literal ? given.expr->range.lo < 0 : given.expr->type.is_int()) {
        fail(use.where,
             "the shift of `{}` must be unsigned, but `{}` is {}\n  cast it to an unsigned type",
             use.name, to_string(given.expr), given.is_literal ? "negative" : "signed");
    }
    const Expr amount = beside(a->type.with_code(Type::UInt), given, use.where);
    const int bits = std::max(a->type.bits(), amount->type.bits());
    const auto widen = [&](const Expr& e) {
        return convert(e->type.with_bits(bits), e, use.where);
    };
    return scaled_product(widen(a), widen(b), widen(amount), Mode);
}

/// `a` is twice as wide as `b`.
Expr widening_right(const Use& use) {
    const Expr a = stand_alone(use.args[0]);
    const Expr b = beside(a->type.bits() > 8 ? a->type.narrow() : a->type, use.args[1], use.where);
    if (b->type.is_bool() || a->type.is_float() != b->type.is_float() ||
        a->type.bits() != 2 * b->type.bits()) {
        fail(use.where,
             "the first operand of `{}` must be twice as wide as the second, but they are {} and "
             "{}\n  cast one of them",
             use.name, a->type.to_string(), b->type.to_string());
    }
    return make(use.op, a->type, {a, convert(a->type, b, use.where)});
}

Expr widening_shift(const Use& use) {
    require_integers(use);
    const Expr value = stand_alone(use.args[0]);
    return binary_operator(use.op == Op::Shl ? "<<" : ">>",
                           {convert(twice_as_wide(use, value->type), value, use.where)},
                           use.args[1], use.where);
}

Expr saturating_narrow(const Use& use) {
    require_integers(use);
    const Expr value = stand_alone(use.args[0]);
    if (value->type.bits() == 8) {
        fail(use.where, "`{}` has no type half as wide as {}", use.name, value->type.to_string());
    }
    return saturate(value->type.narrow(), value);
}

Expr count_bits(const Use& use) {
    require_integers(use);
    const Expr value = stand_alone(use.args[0]);
    return make(use.op, value->type, {value});
}

/// The first argument gives the lowest bits.
Expr concatenate_bits(const Use& use) {
    const Type part = stand_alone(use.args[0])->type;
    const Type whole = part.with_bits(part.bits() * static_cast<int>(use.args.size()));
    const auto is_odd = [&](const Typed& arg) { return stand_alone(arg)->type != part; };
    if (part.is_bool() || std::ranges::any_of(use.args, is_odd)) {
        fail(use.where, "`{}` needs numbers of one type\n  cast them to one", use.name);
    }
    const Type bits = UInt(whole.bits());
    Expr result;
    for (size_t i = 0; i < use.args.size(); ++i) {
        const Expr own = reinterpret_bits(UInt(part.bits()), stand_alone(use.args[i]), use.where);
        const Expr moved = make(
            Op::Shl, bits, {convert(bits, own, use.where), int_constant(bits, i * part.bits())});
        result = i == 0 ? moved : make(Op::Or, bits, {result, moved});
    }
    return reinterpret_bits(whole, result, use.where);
}

Expr truncating_division(const Use& use) {
    const auto [a, b] = matched_integers(use);
    return towards_zero(use.op, a, b);
}

/// The divisor is a u8 in which 0 stands for 256.
template <bool Truncates>
Expr small_division(const Use& use) {
    require_integers(use);
    const auto divisor = convert_losslessly(UInt(8), use.args[1]);
    if (!divisor) {
        fail(use.where,
             "the divisor of `{}` is {}, and does not fit u8\n  cast it, or use `/` or `%`",
             use.name, stand_alone(use.args[1])->type.to_string());
    }
    const Expr value = stand_alone(use.args[0]);
    const Type type = value->type.with_bits(std::max(value->type.bits(), 16));
    const Expr less_one = make(Op::Sub, UInt(8), {*divisor, int_constant(UInt(8), 1)});
    const Expr a = convert(type, value, use.where);
    const Expr b = make(Op::Add, type, {convert(type, less_one, use.where), int_constant(type, 1)});
    return convert(value->type, Truncates ? towards_zero(use.op, a, b) : make(use.op, type, {a, b}),
                   use.where);
}

constexpr Builtin integer_table[] = {
    {"absd", absolute_difference, Op::Sub, 2},
    {"saturating_add", saturating_sum, Op::Add, 2},
    {"saturating_sub", saturating_sum, Op::Sub, 2},
    {"saturating_narrow", saturating_narrow, Op::Cast},
    {"widening_add", widening, Op::Add, 2},
    {"widening_sub", widening, Op::Sub, 2},
    {"widening_mul", widening, Op::Mul, 2},
    {"widening_shift_left", widening_shift, Op::Shl, 2},
    {"widening_shift_right", widening_shift, Op::Shr, 2},
    {"widen_right_add", widening_right, Op::Add, 2},
    {"widen_right_sub", widening_right, Op::Sub, 2},
    {"widen_right_mul", widening_right, Op::Mul, 2},
    {"halving_add", halving_sum, Op::Add, 2},
    {"halving_sub", halving_sum, Op::Sub, 2},
    {"rounding_halving_add", rounding_halving_sum, Op::Add, 2},
    {"rounding_shift_left", rounding_shift, Op::Shl, 2},
    {"rounding_shift_right", rounding_shift, Op::Shr, 2},
    {"mul_shift_right", multiply_and_shift<Rounding::down>, Op::Mul, 3},
    {"rounding_mul_shift_right", multiply_and_shift<Rounding::nearest>, Op::Mul, 3},
    {"popcount", count_bits, Op::PopCount},
    {"count_leading_zeros", count_bits, Op::LeadingZeros},
    {"count_trailing_zeros", count_bits, Op::TrailingZeros},
    {"concat_bits", concatenate_bits, Op::Or, 1, 8},
    {"div_round_to_zero", truncating_division, Op::Div, 2},
    {"mod_round_to_zero", truncating_division, Op::Mod, 2},
    {"fast_integer_divide", small_division<false>, Op::Div, 2},
    {"fast_integer_modulo", small_division<false>, Op::Mod, 2},
    {"fast_integer_divide_round_to_zero", small_division<true>, Op::Div, 2},
};

}  // namespace

std::span<const Builtin> integer_builtins() {
    return integer_table;
}

}  // namespace tilewright::core
