// From syntax to typed expressions. The stages that an expression reads must be built already.
#pragma once

#include <span>

#include "text/scope.h"
#include "text/syntax.h"

namespace tilewright::core {

Expr build_expression(const Syntax& syntax, const Scope& scope, std::span<const Token> axes);

/// An integer expression without axes, as an i32. `role` names it in errors.
Expr build_size(const Syntax& syntax, const Scope& scope, std::string_view role);

/// A number, `true` or `false` that fits `type`.
Scalar build_constant(const Syntax& syntax, const Scope& scope, Type type);

}  // namespace tilewright::core
