// Operators and functions on expressions. docs/cpp.md gives the type of each result.
#pragma once

#include <initializer_list>

#include "tilewright/expr.h"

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
template <typename... Rest>
Expr select(const Operand& condition, const Operand& value, const Operand& next,
            const Rest&... rest) {
    static_assert(sizeof...(Rest) % 2 == 0,
                  "select takes conditions with their values, then a last value");
    return detail::call<Expr>("select", condition.where(), condition, value, next, rest...);
}

/// The value at `index`, counted from 0, or else the last. Every value counts as read.
Expr mux(const Operand& index, std::initializer_list<Operand> values);
Expr mux(const Operand& index, const std::vector<Expr>& values);

/// Marks the side of a select that holds away from the borders.
Expr likely(const Operand& a);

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

}  // namespace tilewright
