#pragma once

#include "ir/stmt.h"

namespace tilewright::core {

/// Rewrites what C has no operator for in terms of what it has, where that keeps vectors whole.
///
/// A vector of bools becomes a mask: signed lanes of 0 or -1, as wide as those that are compared or
/// chosen. Bools in memory become bytes, and f16 and bf16 are only moved and converted. Every
/// vector has a power of two of lanes, provided that the loops had. A comparison that ranges decide
/// is folded, since compilers warn of it.
Stmt in_plain_form(const Stmt& body, bool keeps_fma);

/// Whether the ranges of its operands show that an integer operation does not wrap.
bool cannot_wrap(const Expr& e);

/// The value of an integer constant, or of a broadcast one.
std::optional<Wide> uniform_value(const Expr& e);

}  // namespace tilewright::core
