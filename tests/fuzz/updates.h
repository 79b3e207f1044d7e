#pragma once

#include "fuzz/expressions.h"

namespace tilewright::core::fuzz {

constexpr const char* axis_names[] = {"x", "y", "z"};

/// "x, y" for a rank of 2.
std::string axis_list(int rank);

/// The line of one update of `stage`. With `is_exact`, its floats are small integers and stay so.
/// Otherwise they are strict. Either way, no legal schedule changes a bit of them.
std::string random_update(const Declared& stage, bool is_exact, ExpressionWriter& writer,
                          Random& random);

}  // namespace tilewright::core::fuzz
