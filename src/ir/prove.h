#pragma once

#include "ir/affine.h"

namespace tilewright::core {

/// A constant that `form` never exceeds. It looks through min, max and division, so it finds 3 for
/// `clamp(y + 1, 0, h) - clamp(y - 1, 0, h) + 1`. `effort` bounds the cases that it tries.
Wide upper_bound(const Affine& form, int effort);

/// Whether the index `a` is at most `b` for all values. False when that is not quickly seen.
bool provably_le(const Expr& a, const Expr& b);

/// The most elements that `[lo, hi]` can hold, if that is at most `limit`.
std::optional<int64_t> largest_extent(const Expr& lo, const Expr& hi, int64_t limit);

}  // namespace tilewright::core
