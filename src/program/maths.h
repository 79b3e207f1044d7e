#pragma once

#include "ir/expr.h"

namespace tilewright::core {

/// A `Math` node as branch-free arithmetic on its operands, which uses `Fma` only if `fuse` is set.
/// Constant operands give a constant. docs/maths.md states the accuracy.
Expr expand_math(const Expr& call, bool fuse);

}  // namespace tilewright::core
