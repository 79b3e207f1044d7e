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

/// A part of what `owner` holds, as an Expr. Null gives an undefined one.
Expr part_of(const std::shared_ptr<const Entity>& owner, const core::Expr& expr);

/// Refuses a value that is not an integer, or may not fit. `role` is as in "a factor".
core::Expr as_i32(const Operand& value, std::string_view role, const SourceLocation& where);
/// Refuses a value that is not a bool.
core::Expr as_condition(const Operand& value, std::string_view role, const SourceLocation& where);
/// Refuses a value that is made of more than constants, Params and shapes.
void check_uniform(const Operand& value, std::string_view role, const SourceLocation& where);
/// `e` with all that is constant folded.
core::Expr fold_constants(const core::Expr& e);

/// A name that no other Var, RVar or RDom has.
std::string anonymous_name();
/// Whether this is such a name, or an implicit Var's.
bool is_anonymous(core::Symbol var);
/// The name that an entity with this symbol was given.
std::string_view given_name(core::Symbol symbol);

}  // namespace tilewright::detail
