#pragma once

#include "affine/assignment.h"

namespace tilewright::core {

/// Gives each use of a temporary its own storage, so that it no longer orders the loops around it.
///
///   for i: { t = 0;  for k: t += a(k, i);  b(i) = t }
/// becomes
///   for i: { t1(i) = 0;  for k: t1(i) += a(k, i);  b(i) = t1(i) };  t = t1(n - 1)
///
/// A temporary is a scalar, or a row that is summed into, whose values never pass from one
/// iteration to the next. An assignment whose value nothing reads runs only if it is the last.
/// Gives the new arrays, and adds a line to `decisions` for each.
std::vector<Realize> expand_temporaries(std::vector<Assignment>& assignments,
                                        const AffineRegion& region, NameSupply& names,
                                        std::vector<std::string>& decisions);

}  // namespace tilewright::core
