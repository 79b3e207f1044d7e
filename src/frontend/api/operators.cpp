#include "tilewright/operators.h"

#include <array>
#include <limits>

#include "frontend/api/expressions.h"
#include "program/fixed_point.h"

namespace tilewright {
namespace {

using detail::unwrap;
using detail::wrap;

Expr binary(std::string_view sign, const Operand& a, const Operand& b,
            const SourceLocation& where) {
    return wrap(core::binary_operator(sign, unwrap(a, where), unwrap(b, where), where),
                std::array{a, b}, where);
}

Expr unary(std::string_view sign, const Operand& a) {
    const SourceLocation where = a.where();
    return wrap(core::unary_operator(sign, unwrap(a, where), where), {&a, 1}, where);
}

/// `value`, with all that `type` cannot hold moved to the nearest value that it can.
core::Expr limit_to(Type type, core::Expr value) {
    const Type from = value->type;
    if (from == Float(64) && type == Float(32)) {
        // The limits come first, so that a NaN stays one.
        constexpr double largest = std::numeric_limits<float>::max();
        value = core::make(core::Op::Min, from, {core::float_constant(from, largest), value});
        return core::make(core::Op::Max, from, {core::float_constant(from, -largest), value});
    }
    return from.is_float() || type.is_float() ? value : core::saturate(type, value);
}

Expr choose_by_index(const Operand& index, std::vector<Operand> values) {
    values.insert(values.begin(), index);
    return detail::call_builtin("mux", values, index.where());
}

}  // namespace

Expr detail::call_builtin(const char* function, const std::vector<Operand>& args,
                          const SourceLocation& where) {
    return wrap(core::call_builtin(function, unwrap(args, where), where), args, where);
}

Expr cast(Type type, const Operand& a) {
    const SourceLocation where = a.where();
    return wrap(core::convert(type, unwrap(a, where).expr, where), {&a, 1}, where);
}

Expr saturating_cast(Type type, const Operand& a) {
    const SourceLocation where = a.where();
    core::check_element_type(type, where);
    return wrap(core::convert(type, limit_to(type, unwrap(a, where).expr), where), {&a, 1}, where);
}

Expr reinterpret(Type type, const Operand& a) {
    const SourceLocation where = a.where();
    return wrap(core::reinterpret_bits(type, unwrap(a, where).expr, where), {&a, 1}, where);
}

// clang-format off
Expr operator+(const Operand& a, const Operand& b) { return binary("+", a, b, a.where()); }
Expr operator-(const Operand& a, const Operand& b) { return binary("-", a, b, a.where()); }
Expr operator*(const Operand& a, const Operand& b) { return binary("*", a, b, a.where()); }
Expr operator/(const Operand& a, const Operand& b) { return binary("/", a, b, a.where()); }
Expr operator%(const Operand& a, const Operand& b) { return binary("%", a, b, a.where()); }
Expr operator==(const Operand& a, const Operand& b) { return binary("==", a, b, a.where()); }
Expr operator!=(const Operand& a, const Operand& b) { return binary("!=", a, b, a.where()); }
Expr operator<(const Operand& a, const Operand& b) { return binary("<", a, b, a.where()); }
Expr operator<=(const Operand& a, const Operand& b) { return binary("<=", a, b, a.where()); }
Expr operator>(const Operand& a, const Operand& b) { return binary(">", a, b, a.where()); }
Expr operator>=(const Operand& a, const Operand& b) { return binary(">=", a, b, a.where()); }
Expr operator&&(const Operand& a, const Operand& b) { return binary("&&", a, b, a.where()); }
Expr operator||(const Operand& a, const Operand& b) { return binary("||", a, b, a.where()); }
Expr operator&(const Operand& a, const Operand& b) { return binary("&", a, b, a.where()); }
Expr operator|(const Operand& a, const Operand& b) { return binary("|", a, b, a.where()); }
Expr operator^(const Operand& a, const Operand& b) { return binary("^", a, b, a.where()); }
Expr operator<<(const Operand& a, const Operand& b) { return binary("<<", a, b, a.where()); }
Expr operator>>(const Operand& a, const Operand& b) { return binary(">>", a, b, a.where()); }

Expr& operator+=(Expr& a, const Operand& b) { return a = binary("+", a, b, b.where()); }
Expr& operator-=(Expr& a, const Operand& b) { return a = binary("-", a, b, b.where()); }
Expr& operator*=(Expr& a, const Operand& b) { return a = binary("*", a, b, b.where()); }
Expr& operator/=(Expr& a, const Operand& b) { return a = binary("/", a, b, b.where()); }

Expr operator-(const Operand& a) { return unary("-", a); }
Expr operator!(const Operand& a) { return unary("!", a); }
Expr operator~(const Operand& a) { return unary("~", a); }

Expr likely(const Operand& a) { return detail::call_builtin("likely", {a}, a.where()); }
Expr abs(const Operand& a) { return detail::call_builtin("abs", {a}, a.where()); }
Expr floor(const Operand& a) { return detail::call_builtin("floor", {a}, a.where()); }
Expr ceil(const Operand& a) { return detail::call_builtin("ceil", {a}, a.where()); }
Expr round(const Operand& a) { return detail::call_builtin("round", {a}, a.where()); }
Expr trunc(const Operand& a) { return detail::call_builtin("trunc", {a}, a.where()); }
Expr sqrt(const Operand& a) { return detail::call_builtin("sqrt", {a}, a.where()); }
Expr exp(const Operand& a) { return detail::call_builtin("exp", {a}, a.where()); }
Expr log(const Operand& a) { return detail::call_builtin("log", {a}, a.where()); }
Expr sin(const Operand& a) { return detail::call_builtin("sin", {a}, a.where()); }
Expr cos(const Operand& a) { return detail::call_builtin("cos", {a}, a.where()); }
Expr tan(const Operand& a) { return detail::call_builtin("tan", {a}, a.where()); }
Expr asin(const Operand& a) { return detail::call_builtin("asin", {a}, a.where()); }
Expr acos(const Operand& a) { return detail::call_builtin("acos", {a}, a.where()); }
Expr atan(const Operand& a) { return detail::call_builtin("atan", {a}, a.where()); }
Expr sinh(const Operand& a) { return detail::call_builtin("sinh", {a}, a.where()); }
Expr cosh(const Operand& a) { return detail::call_builtin("cosh", {a}, a.where()); }
Expr tanh(const Operand& a) { return detail::call_builtin("tanh", {a}, a.where()); }
Expr fract(const Operand& a) { return detail::call_builtin("fract", {a}, a.where()); }
Expr is_nan(const Operand& a) { return detail::call_builtin("is_nan", {a}, a.where()); }
Expr is_inf(const Operand& a) { return detail::call_builtin("is_inf", {a}, a.where()); }
Expr is_finite(const Operand& a) { return detail::call_builtin("is_finite", {a}, a.where()); }
// clang-format on

Expr fma(const Operand& a, const Operand& b, const Operand& c) {
    return detail::call_builtin("fma", {a, b, c}, a.where());
}

Expr pow(const Operand& base, const Operand& exponent) {
    return detail::call_builtin("pow", {base, exponent}, base.where());
}

Expr atan2(const Operand& y, const Operand& x) {
    return detail::call_builtin("atan2", {y, x}, y.where());
}

Expr mux(const Operand& index, std::initializer_list<Operand> values) {
    return choose_by_index(index, values);
}

Expr mux(const Operand& index, const std::vector<Expr>& values) {
    return choose_by_index(index, {values.begin(), values.end()});
}

Expr hypot(const Operand& a, const Operand& b) {
    return detail::call_builtin("hypot", {a, b}, a.where());
}

Expr absd(const Operand& a, const Operand& b) {
    return detail::call_builtin("absd", {a, b}, a.where());
}

Expr saturating_add(const Operand& a, const Operand& b) {
    return detail::call_builtin("saturating_add", {a, b}, a.where());
}

Expr saturating_sub(const Operand& a, const Operand& b) {
    return detail::call_builtin("saturating_sub", {a, b}, a.where());
}

Expr widening_add(const Operand& a, const Operand& b) {
    return detail::call_builtin("widening_add", {a, b}, a.where());
}

Expr widening_sub(const Operand& a, const Operand& b) {
    return detail::call_builtin("widening_sub", {a, b}, a.where());
}

Expr widening_mul(const Operand& a, const Operand& b) {
    return detail::call_builtin("widening_mul", {a, b}, a.where());
}

Expr halving_add(const Operand& a, const Operand& b) {
    return detail::call_builtin("halving_add", {a, b}, a.where());
}

Expr halving_sub(const Operand& a, const Operand& b) {
    return detail::call_builtin("halving_sub", {a, b}, a.where());
}

Expr rounding_halving_add(const Operand& a, const Operand& b) {
    return detail::call_builtin("rounding_halving_add", {a, b}, a.where());
}

Expr rounding_shift_left(const Operand& a, const Operand& amount) {
    return detail::call_builtin("rounding_shift_left", {a, amount}, a.where());
}

Expr rounding_shift_right(const Operand& a, const Operand& amount) {
    return detail::call_builtin("rounding_shift_right", {a, amount}, a.where());
}

Expr mul_shift_right(const Operand& a, const Operand& b, const Operand& amount) {
    return detail::call_builtin("mul_shift_right", {a, b, amount}, a.where());
}

Expr rounding_mul_shift_right(const Operand& a, const Operand& b, const Operand& amount) {
    return detail::call_builtin("rounding_mul_shift_right", {a, b, amount}, a.where());
}

Expr lerp(const Operand& a, const Operand& b, const Operand& weight) {
    return detail::call_builtin("lerp", {a, b, weight}, a.where());
}

}  // namespace tilewright
