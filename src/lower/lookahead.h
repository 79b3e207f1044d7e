#pragma once

#include <vector>

#include "ir/stmt.h"

namespace tilewright::core {

/// The reads of `array` in `value` that reach furthest into it. A stencil that moves on finds the
/// rest in the cache, so only these are worth prefetching.
std::vector<Expr> leading_reads(const Expr& value, Symbol array);

/// A vector prefetches the line where it starts, which leaves out the last line of a row. This
/// gives the prefetches of a straight-line loop body for the one element where `var` is `x`.
Stmt prefetches_at(const Expr& var, const Stmt& body, const Expr& x);

/// Loops that prefetch each cache line of a box of an array.
Stmt prefetch_box(Symbol array, Type type, const Box& box, NameSupply& names);

/// For scalar code, which would ask for each line many times.
Stmt without_prefetches(const Stmt& body);

}  // namespace tilewright::core
