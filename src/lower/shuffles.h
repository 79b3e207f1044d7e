#pragma once

#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// The constant step from each lane to the next, if there is one.
std::optional<int> stride_of(const std::vector<int>& offsets);

/// The least power of two that holds this many lanes.
int rounded_up_width(int lanes);

/// The first `lanes` of `vector`, whose last lane repeats if it is too short.
Expr resized(const Expr& vector, int lanes);

/// Reads the elements of `buffer` at `base` plus each of `offsets`, with dense loads and a shuffle.
/// It reads only within `readable`, a range of offsets that includes all of those wanted. Gives
/// nothing when the offsets are too far apart for that to pay.
Expr load_with_shuffles(Symbol buffer, Type element, const Expr& base,
                        const std::vector<int>& offsets, const Range& readable);

/// The vectors in `parts`, which are equally long and a power of two in number, end to end.
Expr concatenated(std::vector<Expr> parts);

/// The first lane of each vector, then the second of each, and so on. Pairs are merged in rounds,
/// since each round is one cheap instruction for each register.
Expr interleaved(std::vector<Expr> vectors);

/// The columns of a matrix with a row for each lane. A row has a power of two of elements, which
/// fill at most 16 bytes, and the number of rows is a larger one or the same.
std::vector<Expr> transposed(const std::vector<Expr>& rows);

}  // namespace tilewright::core
