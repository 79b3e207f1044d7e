// Between public expressions and the compiler's.
#pragma once

#include <span>

#include "frontend/api/state.h"

namespace tilewright::detail {

/// Refuses an undefined expression.
core::Typed unwrap(const Operand& operand, const SourceLocation& where);
std::vector<core::Typed> unwrap(std::span<const Operand> operands, const SourceLocation& where);

/// `expr`, which keeps alive what `operands` do, and `entity`.
Expr wrap(core::Expr expr, std::span<const Operand> operands, const SourceLocation& where,
          std::shared_ptr<const Entity> entity = nullptr);

/// Whether this is the name that `Var()` made up.
bool is_anonymous(core::Symbol var);

}  // namespace tilewright::detail
