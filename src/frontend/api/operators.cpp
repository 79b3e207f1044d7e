#include "tilewright/operators.h"

#include <array>
#include <limits>

#include "frontend/api/expressions.h"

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
    if (from.is_float() || type.is_float()) return value;
    const core::Range limits = core::range_of(type);
    if (value->range.hi > limits.hi) {
        value = core::make(core::Op::Min, from, {value, core::int_constant(from, limits.hi)});
    }
    if (value->range.lo < limits.lo) {
        value = core::make(core::Op::Max, from, {value, core::int_constant(from, limits.lo)});
    }
    return value;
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

}  // namespace tilewright
