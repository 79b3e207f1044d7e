#pragma once

#include "ir/expr.h"

namespace tilewright::core {

inline Expr index_variable(std::string_view name, const Range& range = range_of(Int(32))) {
    return variable(Symbol(name), index_type, range);
}

}  // namespace tilewright::core
