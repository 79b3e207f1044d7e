#include "program/typing_promotion.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "program/fixed_point.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

Expr cast_to(Type type, const Expr& value) {
    if (value->type == type) return value;
    if (is_const(value)) return constant(apply(Op::Cast, type, std::array{value->value()}));
    return make(Op::Cast, type, {value});
}

bool is_lossless(Type type, const Expr& value) {
    const Type from = value->type;
    if (!from.is_float()) return exact_integers(type).contains(value->range);
    if (type.can_represent(from)) return true;
    if (!is_const(value)) return false;
    // The upper end of a 64-bit type rounds up to a double that the type does not hold.
    const double real = value->value().as_double();
    if (!type.is_float() && real >= static_cast<double>(range_of(type).hi + 1)) return false;
    return cast_to(type, value)->value().as_double() == real;
}

Type common_type(Type a, Type b) {
    if (a.is_float() != b.is_float()) return a.is_float() ? a : b;
    if (a.is_float()) return a.bits() > b.bits() ? a : b;
    const int bits = std::max(a.bits(), b.bits());
    return a.code() == b.code() ? a.with_bits(bits) : Int(bits);
}

}  // namespace

void check_element_type(Type type, const SourceLocation& where) {
    constexpr std::array known = {Bool(),     UInt(8),   UInt(16), UInt(32), UInt(64),
                                  Int(8),     Int(16),   Int(32),  Int(64),  Float(16),
                                  BFloat(16), Float(32), Float(64)};
    if (std::ranges::find(known, type) != known.end()) return;
    fail(where,
         "{} is not a supported type\n"
         "  the types are bool, u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32 and f64",
         type.to_string());
}

Expr convert(Type type, const Expr& value, const SourceLocation& where) {
    check_element_type(type, where);
    return cast_to(type, value);
}

Expr saturating_convert(Type type, const Expr& value, const SourceLocation& where) {
    check_element_type(type, where);
    const Type from = value->type;
    if (!type.is_float()) return from.is_float() ? cast_to(type, value) : saturate(type, value);
    const bool may_overflow = from.is_float() ? !type.can_represent(from) : type == Float(16);
    if (!may_overflow) return cast_to(type, value);
    const Type through = from == Float(64) ? from : Float(32);
    const double largest = Scalar{type, Scalar::of_float(type, INFINITY).bits - 1}.as_double();
    // The limits come first, so that a NaN stays one.
    const Expr below =
        make(Op::Min, through, {float_constant(through, largest), cast_to(through, value)});
    return cast_to(type, make(Op::Max, through, {float_constant(through, -largest), below}));
}

Expr reinterpret_bits(Type type, const Expr& value, const SourceLocation& where) {
    check_element_type(type, where);
    if (value->type.bits() != type.bits()) {
        fail(where, "cannot reinterpret {} as {}: their widths differ", value->type.to_string(),
             type.to_string());
    }
    return make(Op::Reinterpret, type, {value});
}

std::optional<Expr> convert_losslessly(Type type, const Typed& a) {
    if (!(a.is_literal && type.is_float()) && !is_lossless(type, a.expr)) return std::nullopt;
    return cast_to(type, a.expr);
}

Expr stand_alone(const Typed& a) {
    if (!a.is_literal || a.expr->type.is_bool()) return a.expr;
    if (a.expr->type.is_float()) return cast_to(Float(32), a.expr);
    for (const Type type : {Int(32), Int(64)}) {
        if (is_lossless(type, a.expr)) return cast_to(type, a.expr);
    }
    return a.expr;
}

Typed adaptable(const Typed& value) {
    return {value.expr, value.is_literal || (is_const(value.expr) && value.expr->type == Int(32))};
}

Expr beside(Type other, const Typed& a, const SourceLocation& where) {
    if (!a.is_literal || (a.expr->type.is_float() && !other.is_float())) return stand_alone(a);
    if (const auto converted = convert_losslessly(other, a)) return *converted;
    fail(where,
         "{} does not fit {}, the type of the other operand, which holds {} to {}\n"
         "  cast the other operand to a type that holds both",
         to_string(a.expr), other.to_string(), range_of(other).lo, range_of(other).hi);
}

OperandPair resolve_literals(const Typed& a, const Typed& b, const SourceLocation& where) {
    if (a.is_literal == b.is_literal) return {stand_alone(a), stand_alone(b)};
    return {beside(b.expr->type, a, where), beside(a.expr->type, b, where)};
}

OperandPair promote(const Typed& a, const Typed& b, const SourceLocation& where) {
    // As in Halide, a bare float widens f16 and bf16 rather than lose its digits to them.
    const auto settled = [](const Typed& e, const Typed& other) {
        const bool stays = e.expr->type.is_float() && is_small_float(other.expr->type);
        return stays ? Typed{stand_alone(e)} : e;
    };
    const OperandPair both = resolve_literals(settled(a, b), settled(b, a), where);
    const Type type = common_type(both.a->type, both.b->type);
    return {cast_to(type, both.a), cast_to(type, both.b)};
}

OperandPair promote_numbers(std::string_view operation, const Typed& a, const Typed& b,
                            const SourceLocation& where) {
    const auto names_a_number_type = [](const Typed& operand) {
        return operand.expr->type.is_float() ||
               (!operand.is_literal && !operand.expr->type.is_bool());
    };
    const bool has_bool = a.expr->type.is_bool() || b.expr->type.is_bool();
    if (has_bool && !names_a_number_type(a) && !names_a_number_type(b)) {
        fail(where,
             "`{}` needs a number, and `{}` is bool\n"
             "  cast it to an integer type, or use select",
             operation, to_string(a.expr->type.is_bool() ? a.expr : b.expr));
    }
    return promote(a, b, where);
}

}  // namespace tilewright::core
