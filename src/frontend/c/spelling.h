// C text for what is evaluated where a region starts.
#pragma once

#include "frontend/c/syntax.h"
#include "ir/expr.h"

namespace tilewright::core::nests {

/// An expression with the same value and type, which uses no macros, and to which a postfix
/// operator can be applied. It is empty if `e` has effects or a part of an unknown kind.
std::string spelling_of(const Syntax& e);

/// The C expression of each variable.
using Spellings = std::map<Symbol, std::string>;

/// A quasi-affine index or condition, in `long long`.
std::string spelling_of(const Expr& e, const Spellings& variables);

/// A sum of products of variables, in arithmetic that wraps.
std::string wrapping_spelling_of(const Expr& e, const Spellings& variables);

/// An identifier that recalls a C expression: `s->n` gives s_n.
std::string identifier_for(std::string_view text);

}  // namespace tilewright::core::nests
