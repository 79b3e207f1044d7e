// Gives Funcs their pure definitions and their updates.
#pragma once

#include "frontend/api/state.h"

namespace tilewright::detail {

/// Refuses a definition that differs from what was declared.
void check_signature(const FuncState& func, const std::vector<Type>& types, int rank,
                     const SourceLocation& where);

/// The RDoms whose variables `operands` use.
std::vector<std::shared_ptr<const DomainState>> domains_in(std::span<const Operand> operands);
/// `e` with the variables of `domain` as the plain variables that an update has.
core::Expr bind_domain(const core::Expr& e, const DomainState& domain);

/// Completes the definition of `func`. `operands` are what the expressions were made of.
void define(FuncState& func, std::vector<core::Symbol> axes, const core::Expr& value,
            std::span<const Operand> operands, const SourceLocation& where);

}  // namespace tilewright::detail
