#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// The stages that have several components.
using TupleNames = std::unordered_set<Symbol>;

/// An expression as `.tw` text: a `let NAME = VALUE in` for each part that is shared or deep, and
/// then the body. Its length is linear in the size of the graph.
std::vector<std::string> print_expression(const Expr& e, const TupleNames& tuples);
/// The same, on one line.
std::string print_in_line(const Expr& e, const TupleNames& tuples = {});

}  // namespace tilewright::core
