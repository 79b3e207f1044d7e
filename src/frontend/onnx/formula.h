// Expressions with C++'s operators, for defining ONNX's.
#pragma once

#include <concepts>

#include "program/typing.h"

namespace tilewright::core::nn {

/// An expression, or a bare number that takes the type of what it meets.
struct Formula : Typed {
    Formula(const Expr& e) : Typed{e} {}
    template <std::integral Integer>
    Formula(Integer value) : Typed{int_constant(Int(64), value), true} {}

    Type type() const { return stand_alone(*this)->type; }
    bool is(int64_t value) const { return is_literal && as_int(expr) == value; }
};

using Formulas = std::vector<Formula>;

inline Formula infix(std::string_view sign, const Formula& a, const Formula& b) {
    return binary_operator(sign, a, b, {});
}

// clang-format off
inline Formula operator+(const Formula& a, const Formula& b) { return b.is(0) ? a : a.is(0) ? b : infix("+", a, b); }
inline Formula operator-(const Formula& a, const Formula& b) { return b.is(0) ? a : infix("-", a, b); }
inline Formula operator*(const Formula& a, const Formula& b) { return b.is(1) || a.is(0) ? a : infix("*", a, b); }
inline Formula operator/(const Formula& a, const Formula& b) { return b.is(1) ? a : infix("/", a, b); }
inline Formula operator%(const Formula& a, const Formula& b) { return infix("%", a, b); }
inline Formula operator<(const Formula& a, const Formula& b) { return infix("<", a, b); }
// clang-format on

/// A built-in function of the language.
inline Formula call(std::string_view name, const Formulas& args) {
    return call_builtin(name, std::vector<Typed>(args.begin(), args.end()), {});
}

inline Formula as(Type type, const Formula& value) {
    return convert(type, stand_alone(value), {});
}

/// Sums of 16-bit floats are made in f32.
inline Type sum_type(Type type) {
    return is_small_float(type) ? Float(32) : type;
}

/// Integers round towards zero.
inline Formula quotient(const Formula& a, const Formula& b) {
    if (!a.type().is_int()) return a / b;
    const Formula is_off = infix("&&", a < 0, infix("!=", a % b, 0));
    const Formula step = call("select", {b < 0, as(a.type(), -1), as(a.type(), 1)});
    return call("select", {is_off, (a / b) + step, a / b});
}

}  // namespace tilewright::core::nn
