// The expressions that stand outside definitions, and so are known before anything runs.
#pragma once

#include <span>

#include "text/scope.h"
#include "text/syntax.h"

namespace tilewright::core {

/// An integer expression without axes, as an i32. `role` names it in errors.
Expr build_size(const Syntax& syntax, const Scope& scope, std::string_view role);

Expr build_condition(const Syntax& syntax, const Scope& scope);

/// From a condition and, optionally, a message and its values.
Expr build_requirement(std::span<const Syntax> operands, const Scope& scope);

/// A constant of the type that it is written in. `role` names it in errors.
Expr build_typed_constant(const Syntax& syntax, const Scope& scope, std::string_view role);

/// A number, `true` or `false` that fits `type`.
Scalar build_constant(const Syntax& syntax, const Scope& scope, Type type);

}  // namespace tilewright::core
