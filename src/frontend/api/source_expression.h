#pragma once

#include "frontend/api/source_variables.h"

namespace tilewright::detail {

/// An expression of constants, Params and shapes, in C++ or Python. Long parts become variables.
std::string expression_source(const core::Expr& expr, const SourceSyntax& syntax,
                              SourceVariables& variables, const SourceLocation& where);

}  // namespace tilewright::detail
