// A notation in which the maths functions read as formulas. Every operator builds exactly its node,
// or folds constants.
#pragma once

#include <variant>

#include "ir/expr.h"

namespace tilewright::core::maths {

/// Numbers that depend on the precision.
struct Table {
    std::vector<double> f32;
    std::vector<double> f64;
};

/// A float, the unsigned integer that holds a float's bits, or a bool.
struct Term {
    Expr expr;
    /// Whether `multiply_add` rounds once. Results inherit it from their operands.
    bool fuse = false;

    int width() const { return expr->type.bits(); }
    bool is_f32() const { return width() == 32; }
    int fraction_bits() const { return is_f32() ? 23 : 52; }
    int exponent_bias() const { return is_f32() ? 127 : 1023; }
    const std::vector<double>& pick(const Table& table) const {
        return is_f32() ? table.f32 : table.f64;
    }
    /// A constant of this term's type.
    Term number(double value) const;
};

/// A bare number takes the type of a term beside it.
using Operand = std::variant<Term, double, int>;

Term operator+(const Operand& a, const Operand& b);
Term operator-(const Operand& a, const Operand& b);
Term operator*(const Operand& a, const Operand& b);
Term operator/(const Operand& a, const Operand& b);
Term operator&(const Operand& a, const Operand& b);
Term operator|(const Operand& a, const Operand& b);
Term operator^(const Operand& a, const Operand& b);
Term operator<<(const Term& a, int amount);
Term operator>>(const Term& a, int amount);
Term operator-(const Term& a);

Term operator<(const Operand& a, const Operand& b);
Term equal(const Operand& a, const Operand& b);
Term unequal(const Operand& a, const Operand& b);
Term select(const Term& condition, const Operand& a, const Operand& b);

Term abs(const Term& x);
Term sqrt(const Term& x);
Term trunc(const Term& x);
/// These three keep a NaN.
Term at_most(const Term& x, double limit);
Term at_least(const Term& x, double limit);
Term clamp_magnitude(const Term& x, double limit);

Term multiply_add(const Operand& a, const Operand& b, const Operand& c);
/// By Horner's rule.
Term polynomial(const Term& x, const Table& coefficients);

Term bits_of(const Term& x);
Term float_of(const Term& bits);
/// `x`, negated where the top bit of `bits` is set.
Term flip_sign(const Term& x, const Term& bits);

/// Adding this to a much smaller float rounds that to an integer, and leaves the integer in the low
/// bits of the sum. It is cheaper than a cast, which has to saturate.
double rounding_offset(const Term& x);

}  // namespace tilewright::core::maths
