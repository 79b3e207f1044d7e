#pragma once

#include "ir/stmt.h"

namespace tilewright::core {

/// Writes out each short inner loop of a fixed length that only updates one element, as one store.
/// The loop around it is then the innermost, and can have the vectors.
///
///   for x: for i in [0, 2]: s[x] += a[x + i]
/// becomes
///   for x: s[x] = ((s[x] + a[x]) + a[x + 1]) + a[x + 2]
Stmt without_short_sums(const Stmt& body);

}  // namespace tilewright::core
