#pragma once

#include "ir/stmt.h"

namespace tilewright::core {

/// `body`, where each of the indices `guards` is at most 0.
Stmt guarded(const std::vector<Expr>& guards, Stmt body);

/// `loop`, with the guards at the top of its body moved out of it, or into its bounds.
///
///   for r in [0, n): if y < h: if r <= x: ...
/// becomes
///   if y < h: for r in [0, min(n - 1, x)]: ...
///
/// No bound is made to depend on `lane`, the variable of an enclosing vector loop, if there is one.
/// With `keeps_bounds`, guards only move out.
Stmt with_guards_absorbed(For loop, const Expr& lane, bool keeps_bounds = false);

}  // namespace tilewright::core
