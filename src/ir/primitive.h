#pragma once

#include "ir/expr.h"

namespace tilewright::core {

/// Operations that vector units have, and that take several `Op`s to say. The last passes of
/// lowering choose them. Each is a `Math` node that declares its range.
enum class Primitive : uint8_t {
    /// The value of the node's type that is nearest to an integer of any type.
    saturate,
    /// These two take 8 or 16 bits.
    saturating_add,
    saturating_sub,
    /// `(a + b + 1) / 2`, of u8 or u16.
    rounded_mean,
    /// `a * b >> 16`, of i16 or u16.
    high_product,
    /// `(a * b + 2^14) >> 15` of i16, wrapped.
    rounded_product,
    /// From f32 to i32, towards zero and to nearest. NaN and all that does not fit give the least
    /// i32.
    truncate,
    round,
    /// `a[2i] * b[2i] + a[2i + 1] * b[2i + 1]`. It takes i16 to 32 bits, or a u8 `a` and an i8 `b`
    /// to 16 bits if the sum fits i16.
    adjacent_products,
    /// `a0 * b0 + a1 * b1 + ...`, wrapped. The products come in twos, typed as above.
    sum_of_products,
    /// A mask that holds in `count` lanes from `first` on. Both are scalar indices from 0 to the
    /// number of lanes.
    lane_span,
    /// `sum[i] + a[4i] * b[4i] + ... + a[4i + 3] * b[4i + 3]`, wrapped to 32 bits. `a` and `b` are
    /// bytes of either signedness, and one that has just four stands for them in every lane.
    dot_product,
    /// `saturate(a >> n)` to half the width, for a scalar constant `n` from 1 to less than that
    /// width. The second rounds to nearest first, exactly.
    shifting_narrow,
    rounding_narrow,
    /// `max(a, b) - min(a, b)`, wrapped.
    distance,
    /// Of two operands of one type, in twice their width.
    widening_product,
};

/// The products in one lane of a `dot_product`.
constexpr int dot_length = 4;

Expr primitive(Primitive kind, Type type, std::vector<Expr> args, const Range& range);
std::optional<Primitive> primitive_of(const Expr& e);

/// A read whose value is known to stay within `range`.
Expr with_range(const Expr& read, const Range& range);

}  // namespace tilewright::core
