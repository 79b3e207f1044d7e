#pragma once

#include "ir/walk.h"

namespace tilewright::core {

/// Adds to `facts` the constants that parts of `condition` must be if it has the value `outcome`.
void assume(const Expr& condition, bool outcome, ExprMap& facts);

/// A rewriter that puts those constants in, and simplifies.
Rewriter given(ExprMap facts);

}  // namespace tilewright::core
