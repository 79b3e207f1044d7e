#pragma once

#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// Reads the elements of `buffer` at `base` plus each of `offsets`, with dense loads and a shuffle.
/// It reads only within `readable`, a range of offsets that includes all of those wanted. Gives
/// nothing when the offsets are too far apart for that to pay.
Expr load_with_shuffles(Symbol buffer, Type element, const Expr& base,
                        const std::vector<int>& offsets, const Range& readable);

}  // namespace tilewright::core
