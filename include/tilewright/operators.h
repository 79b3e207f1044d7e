// Operators and functions on expressions. docs/cpp.md gives the type of each result.
#pragma once

#include <initializer_list>

#include "tilewright/tuple.h"

namespace tilewright {

namespace detail {

/// All can be operands, and at least one is not a C++ number.
template <typename... Args>
constexpr bool any_symbolic =
    (... && (is_symbolic<Args> || is_number<Args>)) && (... || is_symbolic<Args>);

}  // namespace detail

// Integers wrap. Division is Euclidean, and x / 0 and x % 0 are 0.
Expr operator+(const Operand& a, const Operand& b);
Expr operator-(const Operand& a, const Operand& b);
Expr operator*(const Operand& a, const Operand& b);
Expr operator/(const Operand& a, const Operand& b);
Expr operator%(const Operand& a, const Operand& b);
Expr operator-(const Operand& a);

// These cast `b` to the type of `a`.
Expr& operator+=(Expr& a, const Operand& b);
Expr& operator-=(Expr& a, const Operand& b);
Expr& operator*=(Expr& a, const Operand& b);
Expr& operator/=(Expr& a, const Operand& b);

Expr operator==(const Operand& a, const Operand& b);
Expr operator!=(const Operand& a, const Operand& b);
Expr operator<(const Operand& a, const Operand& b);
Expr operator<=(const Operand& a, const Operand& b);
Expr operator>(const Operand& a, const Operand& b);
Expr operator>=(const Operand& a, const Operand& b);

// Both sides are always evaluated.
Expr operator&&(const Operand& a, const Operand& b);
Expr operator||(const Operand& a, const Operand& b);
Expr operator!(const Operand& a);

Expr operator&(const Operand& a, const Operand& b);
Expr operator|(const Operand& a, const Operand& b);
Expr operator^(const Operand& a, const Operand& b);
Expr operator<<(const Operand& a, const Operand& b);
Expr operator>>(const Operand& a, const Operand& b);
Expr operator~(const Operand& a);

/// Integers wrap. Floats truncate and saturate to integers, NaN giving 0.
Expr cast(Type type, const Operand& a);
template <typename T>
Expr cast(const Operand& a) {
    return cast(type_of<T>(), a);
}

/// A value outside the range of `type` becomes the nearest end of that range.
Expr saturating_cast(Type type, const Operand& a);
template <typename T>
Expr saturating_cast(const Operand& a) {
    return saturating_cast(type_of<T>(), a);
}

/// The same bits as another type of the same width.
Expr reinterpret(Type type, const Operand& a);
template <typename T>
Expr reinterpret(const Operand& a) {
    return reinterpret(type_of<T>(), a);
}

template <typename A, typename B, detail::If<detail::any_symbolic<A, B>> = 0>
Expr min(const A& a, const B& b, const SourceLocation& where = SourceLocation::current()) {
    return detail::call<Expr>("min", where, a, b);
}
template <typename A, typename B, typename C, detail::If<detail::any_symbolic<A, B, C>> = 0>
Expr min(const A& a, const B& b, const C& c,
         const SourceLocation& where = SourceLocation::current()) {
    return detail::call<Expr>("min", where, a, b, c);
}
template <typename... Rest>
Expr min(const Operand& a, const Operand& b, const Operand& c, const Operand& d,
         const Rest&... rest) {
    return detail::call<Expr>("min", a.where(), a, b, c, d, rest...);
}

template <typename A, typename B, detail::If<detail::any_symbolic<A, B>> = 0>
Expr max(const A& a, const B& b, const SourceLocation& where = SourceLocation::current()) {
    return detail::call<Expr>("max", where, a, b);
}
template <typename A, typename B, typename C, detail::If<detail::any_symbolic<A, B, C>> = 0>
Expr max(const A& a, const B& b, const C& c,
         const SourceLocation& where = SourceLocation::current()) {
    return detail::call<Expr>("max", where, a, b, c);
}
template <typename... Rest>
Expr max(const Operand& a, const Operand& b, const Operand& c, const Operand& d,
         const Rest&... rest) {
    return detail::call<Expr>("max", a.where(), a, b, c, d, rest...);
}

/// `max(min(a, hi), lo)`, in the type of `a`.
template <typename A, typename B, typename C, detail::If<detail::any_symbolic<A, B, C>> = 0>
Expr clamp(const A& a, const B& lo, const C& hi,
           const SourceLocation& where = SourceLocation::current()) {
    return detail::call<Expr>("clamp", where, a, lo, hi);
}

/// The value after the first condition that holds, or else the last argument. Every value counts as
/// read.
template <typename A, typename B, typename... Rest,
          detail::If<detail::are_operands<A, B, Rest...>> = 0>
Expr select(const Operand& condition, const A& value, const B& next, const Rest&... rest) {
    static_assert(sizeof...(Rest) % 2 == 0,
                  "select takes conditions with their values, then a last value");
    return detail::call<Expr>("select", condition.where(), condition, value, next, rest...);
}

/// The value at `index`, counted from 0, or else the last. Every value counts as read.
Expr mux(const Operand& index, std::initializer_list<Operand> values);
Expr mux(const Operand& index, const std::vector<Expr>& values);
Expr mux(const Operand& index, const Tuple& values);
/// A FuncRef converts to a Tuple too, but here it is one value.
template <typename T, detail::If<std::is_same_v<T, FuncRef>> = 0>
Expr mux(const Operand& index, std::initializer_list<T> values) {
    return mux(index, std::vector<Expr>(values.begin(), values.end()));
}

/// Marks the side of a select that holds away from the borders.
Expr likely(const Operand& a);
Expr likely_if_innermost(const Operand& a);
/// `clamp`: the promise is enforced, and so is not unsafe.
Expr unsafe_promise_clamped(const Operand& a, const Operand& lo, const Operand& hi);

/// `a`, with no rewrite that would change a float result.
Expr strict_float(const Operand& a);

/// As the value of a definition, or of one of its components: leaves what is stored as it is.
Expr undef(Type type, const SourceLocation& where = SourceLocation::current());
template <typename T>
Expr undef(const SourceLocation& where = SourceLocation::current()) {
    return undef(type_of<T>(), where);
}

// A hash of the seed, of the coordinates of the definition, and of which call this is. The float
// lies in [0, 1).
Expr random_float(const Operand& seed = Expr());
Expr random_int(const Operand& seed = Expr());
Expr random_uint(const Operand& seed = Expr());

// Zero has as many leading or trailing zeros as it has bits.
Expr popcount(const Operand& a);
Expr count_leading_zeros(const Operand& a);
Expr count_trailing_zeros(const Operand& a);

/// The bits of `a` from the lowest, `first`, on.
Expr extract_bits(Type type, const Operand& a, const Operand& first);
template <typename T>
Expr extract_bits(const Operand& a, const Operand& first) {
    return extract_bits(type_of<T>(), a, first);
}
/// One value of the bits of all, the first lowest.
Expr concat_bits(const std::vector<Expr>& parts,
                 const SourceLocation& where = SourceLocation::current());

// As in C.
Expr div_round_to_zero(const Operand& a, const Operand& b);
Expr mod_round_to_zero(const Operand& a, const Operand& b);
// By an 8-bit unsigned `b`.
Expr fast_integer_divide(const Operand& a, const Operand& b);
Expr fast_integer_divide_round_to_zero(const Operand& a, const Operand& b);
Expr fast_integer_modulo(const Operand& a, const Operand& b);

/// Of a signed integer, this has the unsigned type of the same width.
Expr abs(const Operand& a);

/// From `a` to `b`, as a float weight goes from 0 to 1 or an unsigned one through its whole range.
Expr lerp(const Operand& a, const Operand& b, const Operand& weight);

// These do not overflow on the way. A bare integer as `a` or `b` is an i32, and does not adapt.
Expr absd(const Operand& a, const Operand& b);
Expr saturating_add(const Operand& a, const Operand& b);
Expr saturating_sub(const Operand& a, const Operand& b);
Expr widening_add(const Operand& a, const Operand& b);
Expr widening_sub(const Operand& a, const Operand& b);
Expr widening_mul(const Operand& a, const Operand& b);
Expr widening_shift_left(const Operand& a, const Operand& amount);
Expr widening_shift_right(const Operand& a, const Operand& amount);
Expr widen_right_add(const Operand& a, const Operand& b);
Expr widen_right_sub(const Operand& a, const Operand& b);
Expr widen_right_mul(const Operand& a, const Operand& b);
Expr halving_add(const Operand& a, const Operand& b);
Expr halving_sub(const Operand& a, const Operand& b);
Expr rounding_halving_add(const Operand& a, const Operand& b);
Expr rounding_shift_left(const Operand& a, const Operand& amount);
Expr rounding_shift_right(const Operand& a, const Operand& amount);
Expr mul_shift_right(const Operand& a, const Operand& b, const Operand& amount);
Expr rounding_mul_shift_right(const Operand& a, const Operand& b, const Operand& amount);

// These take floats.
Expr is_nan(const Operand& a);
Expr is_inf(const Operand& a);
Expr is_finite(const Operand& a);

// These compute in f32 or f64. An integer is cast to f32.
Expr floor(const Operand& a);
Expr ceil(const Operand& a);
/// Ties go to the even neighbour.
Expr round(const Operand& a);
Expr trunc(const Operand& a);
/// `a - trunc(a)`.
Expr fract(const Operand& a);
Expr sqrt(const Operand& a);
Expr hypot(const Operand& a, const Operand& b);
/// `a * b + c`, rounded once.
Expr fma(const Operand& a, const Operand& b, const Operand& c);
Expr exp(const Operand& a);
Expr log(const Operand& a);
/// With a constant integer exponent, this multiplies in the type of `base`.
Expr pow(const Operand& base, const Operand& exponent);
Expr sin(const Operand& a);
Expr cos(const Operand& a);
Expr tan(const Operand& a);
Expr asin(const Operand& a);
Expr acos(const Operand& a);
Expr atan(const Operand& a);
Expr atan2(const Operand& y, const Operand& x);
Expr sinh(const Operand& a);
Expr cosh(const Operand& a);
Expr tanh(const Operand& a);
Expr asinh(const Operand& a);
Expr acosh(const Operand& a);
Expr atanh(const Operand& a);
Expr erf(const Operand& a);

// These take f32, and are less accurate: see docs/maths.md.
Expr fast_exp(const Operand& a);
Expr fast_log(const Operand& a);
Expr fast_pow(const Operand& base, const Operand& exponent);
Expr fast_sin(const Operand& a);
Expr fast_cos(const Operand& a);
Expr fast_inverse(const Operand& a);
Expr fast_inverse_sqrt(const Operand& a);

}  // namespace tilewright
