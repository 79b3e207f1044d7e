#pragma once

#include <optional>

#include "ir/walk.h"

namespace tilewright::core {

/// Constants for the atoms of the bool `condition` that make it true, or nothing if it never is.
///
///   3 * x == 2 * y + 1 && y > 1     gives     x = 3, y = 4
///
/// Logic, comparisons, sums, min, max, select, and multiples, quotients and remainders by constants
/// are understood wherever they cannot wrap. Anything else is an atom: an unknown within its range.
/// The constants are near 0, and not negative if that is cheap to arrange. A condition that is too
/// hard gives an empty map: it may be true.
std::optional<ExprMap> find_example(const Expr& condition);

/// Whether `find_example` would give anything. This is quicker.
bool may_be_true(const Expr& condition);

}  // namespace tilewright::core
