#pragma once

#include "lower/passes.h"

namespace tilewright::core {

/// Cuts the vector loops of an affine region, whose bounds are arbitrary, into whole vectors. Where
/// a loop is one store of independent elements, its first and last vectors are computed beforehand
/// and stored afterwards. They may then overlap the rest, which is aligned.
///
///   for x in [0, n) vector 8: a[x] += b[x]
/// becomes, if n is at least 8,
///   head = a[0 ...] + b[0 ...];  tail = a[n - 8 ...] + b[n - 8 ...]
///   for x from the next aligned element to n - 9, in steps of 8: a[x ...] += b[x ...]
///   a[0 ...] = head;  a[n - 8 ...] = tail
Stmt in_whole_vectors(const Stmt& body, Lowering& lowering);

}  // namespace tilewright::core
