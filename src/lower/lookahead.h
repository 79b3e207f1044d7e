#pragma once

#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// The reads of `array` in `value` that reach furthest into it. A stencil that moves on finds the
/// rest in the cache, so only these are worth prefetching.
std::vector<Expr> leading_reads(const Expr& value, Symbol array);

}  // namespace tilewright::core
