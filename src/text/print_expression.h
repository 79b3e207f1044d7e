#pragma once

#include <string>
#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// An expression as `.tw` text: a `let NAME = VALUE in` for each part that is shared or deep, and
/// then the body. Its length is linear in the size of the graph.
std::vector<std::string> print_expression(const Expr& e);

}  // namespace tilewright::core
