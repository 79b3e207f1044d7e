// `name(axes...) = iterate(step[, state], count[, min, extent, ...])`
#pragma once

#include <span>

#include "text/scope.h"
#include "text/syntax.h"

namespace tilewright::core {

/// Whether the whole of a definition's value is a call of the built-in `iterate`.
bool is_iteration(const Syntax& value, const Scope& scope);

/// Gives `stage` its value and its iteration. The stages that `value` names have been built,
/// and `added` are those that their inline reductions stand for.
void build_iteration(const Scope& scope, std::span<const Stage> added, const Syntax& value,
                     Stage& stage);

}  // namespace tilewright::core
