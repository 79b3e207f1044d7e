// Integer arithmetic that does not overflow on the way, made of the ordinary operations. `a` and
// `b` have one integer type, which is also the result's unless a comment says otherwise.
#pragma once

#include "ir/expr.h"

namespace tilewright::core {

/// Down, or to the nearest integer with ties going up.
enum class Rounding : uint8_t { down, nearest };

/// `value` as the integer type `type`, or the nearest end of that type's range.
Expr saturate(Type type, Expr value);

/// |a - b|, as the unsigned type of that width.
Expr distance(const Expr& a, const Expr& b);

// `op` is `Add` or `Sub`.
Expr saturating(Op op, const Expr& a, const Expr& b);
/// Half of the exact result, rounded down. A negative half wraps in an unsigned type.
Expr halving(Op op, const Expr& a, const Expr& b);

/// Half of the exact sum, rounded up.
Expr rounded_mean(const Expr& a, const Expr& b);

/// `shift` is a `Shl` or `Shr` node. Where it moves bits to the right, this rounds to nearest.
Expr round_shift(const Expr& shift);

/// The exact product over two to the power `amount`, saturated. `amount` is unsigned, and as wide
/// as `a`.
Expr scaled_product(const Expr& a, const Expr& b, const Expr& amount, Rounding rounding);

/// `op` is `Div` or `Mod`, and works as in C, except that dividing by 0 gives 0 for both.
Expr towards_zero(Op op, const Expr& a, const Expr& b);

/// From `a` at weight 0 to `b` at the largest weight, rounded to nearest. `weight` is unsigned, and
/// all three have one width of at most 32 bits.
Expr blend(const Expr& a, const Expr& b, const Expr& weight);

}  // namespace tilewright::core
