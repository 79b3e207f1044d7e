#include "tilewright/operators.h"

#include <array>

#include "frontend/api/expressions.h"
#include "support/error.h"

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

Expr accumulate(std::string_view sign, const Expr& a, const Operand& b) {
    const SourceLocation where = b.where();
    return binary(sign, a, cast(a.type(where), b), where);
}

/// Takes the line of the first argument.
Expr builtin(const char* function, const std::vector<Operand>& args) {
    return detail::call_builtin(function, args, args.front().where());
}

Expr random(const char* function, const Operand& seed) {
    return detail::call_builtin(
        function, seed.expr().defined() ? std::vector{seed} : std::vector<Operand>(), seed.where());
}

Expr choose_by_index(const Operand& index, std::vector<Operand> values) {
    values.insert(values.begin(), index);
    return detail::call_builtin("mux", values, index.where());
}

}  // namespace

Expr detail::call_builtin(const char* function, const std::vector<Operand>& args,
                          const SourceLocation& where) {
    const std::string_view name = function;
    if (!core::is_builtin(name)) {
        core::ensure(args.size() == 1 || args.size() == 2, "an operator has one or two operands");
        return args.size() == 1 ? unary(name, args[0].at(where))
                                : binary(name, args[0], args[1], where);
    }
    std::vector<core::Typed> typed = unwrap(args, where);
    if (name.starts_with("random_")) {
        // Calls are numbered as they are made, so a program gets the same numbers in every run.
        static std::atomic<int> calls = 0;
        typed.insert(typed.begin(), {core::int_constant(Int(32), calls++)});
    }
    return wrap(core::call_builtin(name, typed, where), args, where);
}

Expr cast(Type type, const Operand& a) {
    const SourceLocation where = a.where();
    return wrap(core::convert(type, unwrap(a, where).expr, where), {&a, 1}, where);
}

Expr saturating_cast(Type type, const Operand& a) {
    const SourceLocation where = a.where();
    return wrap(core::saturating_convert(type, unwrap(a, where).expr, where), {&a, 1}, where);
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

Expr& operator+=(Expr& a, const Operand& b) { return a = accumulate("+", a, b); }
Expr& operator-=(Expr& a, const Operand& b) { return a = accumulate("-", a, b); }
Expr& operator*=(Expr& a, const Operand& b) { return a = accumulate("*", a, b); }
Expr& operator/=(Expr& a, const Operand& b) { return a = accumulate("/", a, b); }

Expr operator-(const Operand& a) { return unary("-", a); }
Expr operator!(const Operand& a) { return unary("!", a); }
Expr operator~(const Operand& a) { return unary("~", a); }

Expr likely(const Operand& a) { return builtin("likely", {a}); }
Expr likely_if_innermost(const Operand& a) { return builtin("likely_if_innermost", {a}); }
Expr strict_float(const Operand& a) { return builtin("strict_float", {a}); }
Expr popcount(const Operand& a) { return builtin("popcount", {a}); }
Expr count_leading_zeros(const Operand& a) { return builtin("count_leading_zeros", {a}); }
Expr count_trailing_zeros(const Operand& a) { return builtin("count_trailing_zeros", {a}); }
Expr abs(const Operand& a) { return builtin("abs", {a}); }
Expr absd(const Operand& a, const Operand& b) { return builtin("absd", {a, b}); }
Expr widening_add(const Operand& a, const Operand& b) { return builtin("widening_add", {a, b}); }
Expr widening_sub(const Operand& a, const Operand& b) { return builtin("widening_sub", {a, b}); }
Expr widening_mul(const Operand& a, const Operand& b) { return builtin("widening_mul", {a, b}); }
Expr halving_add(const Operand& a, const Operand& b) { return builtin("halving_add", {a, b}); }
Expr halving_sub(const Operand& a, const Operand& b) { return builtin("halving_sub", {a, b}); }
Expr is_nan(const Operand& a) { return builtin("is_nan", {a}); }
Expr is_inf(const Operand& a) { return builtin("is_inf", {a}); }
Expr is_finite(const Operand& a) { return builtin("is_finite", {a}); }
Expr floor(const Operand& a) { return builtin("floor", {a}); }
Expr ceil(const Operand& a) { return builtin("ceil", {a}); }
Expr round(const Operand& a) { return builtin("round", {a}); }
Expr trunc(const Operand& a) { return builtin("trunc", {a}); }
Expr fract(const Operand& a) { return builtin("fract", {a}); }
Expr sqrt(const Operand& a) { return builtin("sqrt", {a}); }
Expr hypot(const Operand& a, const Operand& b) { return builtin("hypot", {a, b}); }
Expr fma(const Operand& a, const Operand& b, const Operand& c) { return builtin("fma", {a, b, c}); }
Expr exp(const Operand& a) { return builtin("exp", {a}); }
Expr log(const Operand& a) { return builtin("log", {a}); }
Expr pow(const Operand& base, const Operand& exponent) { return builtin("pow", {base, exponent}); }
Expr sin(const Operand& a) { return builtin("sin", {a}); }
Expr cos(const Operand& a) { return builtin("cos", {a}); }
Expr tan(const Operand& a) { return builtin("tan", {a}); }
Expr asin(const Operand& a) { return builtin("asin", {a}); }
Expr acos(const Operand& a) { return builtin("acos", {a}); }
Expr atan(const Operand& a) { return builtin("atan", {a}); }
Expr atan2(const Operand& y, const Operand& x) { return builtin("atan2", {y, x}); }
Expr sinh(const Operand& a) { return builtin("sinh", {a}); }
Expr cosh(const Operand& a) { return builtin("cosh", {a}); }
Expr tanh(const Operand& a) { return builtin("tanh", {a}); }
Expr asinh(const Operand& a) { return builtin("asinh", {a}); }
Expr acosh(const Operand& a) { return builtin("acosh", {a}); }
Expr atanh(const Operand& a) { return builtin("atanh", {a}); }
Expr erf(const Operand& a) { return builtin("erf", {a}); }
Expr fast_exp(const Operand& a) { return builtin("fast_exp", {a}); }
Expr fast_log(const Operand& a) { return builtin("fast_log", {a}); }
Expr fast_sin(const Operand& a) { return builtin("fast_sin", {a}); }
Expr fast_cos(const Operand& a) { return builtin("fast_cos", {a}); }
Expr fast_inverse(const Operand& a) { return builtin("fast_inverse", {a}); }
Expr fast_inverse_sqrt(const Operand& a) { return builtin("fast_inverse_sqrt", {a}); }
Expr random_float(const Operand& seed) { return random("random_float", seed); }
Expr random_int(const Operand& seed) { return random("random_int", seed); }
Expr random_uint(const Operand& seed) { return random("random_uint", seed); }
// clang-format on

Expr unsafe_promise_clamped(const Operand& a, const Operand& lo, const Operand& hi) {
    return builtin("unsafe_promise_clamped", {a, lo, hi});
}

Expr div_round_to_zero(const Operand& a, const Operand& b) {
    return builtin("div_round_to_zero", {a, b});
}

Expr mod_round_to_zero(const Operand& a, const Operand& b) {
    return builtin("mod_round_to_zero", {a, b});
}

Expr fast_integer_divide(const Operand& a, const Operand& b) {
    return builtin("fast_integer_divide", {a, b});
}

Expr fast_integer_divide_round_to_zero(const Operand& a, const Operand& b) {
    return builtin("fast_integer_divide_round_to_zero", {a, b});
}

Expr fast_integer_modulo(const Operand& a, const Operand& b) {
    return builtin("fast_integer_modulo", {a, b});
}

Expr lerp(const Operand& a, const Operand& b, const Operand& weight) {
    return builtin("lerp", {a, b, weight});
}

Expr saturating_add(const Operand& a, const Operand& b) {
    return builtin("saturating_add", {a, b});
}

Expr saturating_sub(const Operand& a, const Operand& b) {
    return builtin("saturating_sub", {a, b});
}

Expr widening_shift_left(const Operand& a, const Operand& amount) {
    return builtin("widening_shift_left", {a, amount});
}

Expr widening_shift_right(const Operand& a, const Operand& amount) {
    return builtin("widening_shift_right", {a, amount});
}

Expr widen_right_add(const Operand& a, const Operand& b) {
    return builtin("widen_right_add", {a, b});
}

Expr widen_right_sub(const Operand& a, const Operand& b) {
    return builtin("widen_right_sub", {a, b});
}

Expr widen_right_mul(const Operand& a, const Operand& b) {
    return builtin("widen_right_mul", {a, b});
}

Expr rounding_halving_add(const Operand& a, const Operand& b) {
    return builtin("rounding_halving_add", {a, b});
}

Expr rounding_shift_left(const Operand& a, const Operand& amount) {
    return builtin("rounding_shift_left", {a, amount});
}

Expr rounding_shift_right(const Operand& a, const Operand& amount) {
    return builtin("rounding_shift_right", {a, amount});
}

Expr mul_shift_right(const Operand& a, const Operand& b, const Operand& amount) {
    return builtin("mul_shift_right", {a, b, amount});
}

Expr rounding_mul_shift_right(const Operand& a, const Operand& b, const Operand& amount) {
    return builtin("rounding_mul_shift_right", {a, b, amount});
}

Expr fast_pow(const Operand& base, const Operand& exponent) {
    return builtin("fast_pow", {base, exponent});
}

Expr mux(const Operand& index, std::initializer_list<Operand> values) {
    return choose_by_index(index, values);
}

Expr mux(const Operand& index, const std::vector<Expr>& values) {
    return choose_by_index(index, {values.begin(), values.end()});
}

Expr mux(const Operand& index, const Tuple& values) {
    return mux(index, values.as_vector());
}

Expr undef(Type type, const SourceLocation& where) {
    return wrap(core::undef(type, where), {}, where);
}

Expr extract_bits(Type type, const Operand& a, const Operand& first) {
    const SourceLocation where = a.where();
    const Expr bits = reinterpret(UInt(a.expr().type(where).bits()), a);
    const Expr wide = type.bits() > bits.type().bits() ? cast(UInt(type.bits()), bits) : bits;
    const Expr shifted = binary(">>", wide, first, where);
    return reinterpret(type, Operand(cast(UInt(type.bits()), shifted)).at(where));
}

Expr concat_bits(const std::vector<Expr>& parts, const SourceLocation& where) {
    return detail::call_builtin("concat_bits", {parts.begin(), parts.end()}, where);
}

}  // namespace tilewright
