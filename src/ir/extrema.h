#pragma once

#include "ir/affine.h"

namespace tilewright::core {

/// The one form of a nest of index minima, or of maxima, whatever its order and grouping. No
/// operand is left that another is seen to dominate, and those that share a term are grouped under
/// it:
///
///   min(min(a - x, 8), min(b - x, a - x + 1))
/// becomes
///   min(min(a, b) - x, 8)
///
/// The two operands of `e` are in that form already. Gives nothing for a lone `Min` or `Max`, or
/// for a nest that is too long to be worth the time.
Expr canonical_extremum(const Expr& e);

/// The `Min` or `Max` of two indices, with its operands in a fixed order.
Expr ordered_extremum(Op op, const Expr& a, const Expr& b);

/// Whether `winner` is seen to be the `Min` or the `Max` of the two, for all values.
bool dominates(Op op, const Expr& winner, const Expr& loser);

}  // namespace tilewright::core
