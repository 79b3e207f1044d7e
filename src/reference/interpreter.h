#pragma once

#include <optional>
#include <string>

#include "program/program.h"

namespace tilewright::core {

/// Fills the output buffers. This defines every result. `program` comes from `rewrite_algorithm`.
/// It is an error, which leaves the outputs untouched, to reach outside a buffer or a bound, or to
/// break a constraint or a requirement. `Print` writes to stderr.
void interpret(const Program& program, const Arguments& arguments);

/// Describes the first element at which two buffers of one type and shape differ, as
/// "(3, 4): 17 instead of 18". Elements agree when their bits do, or when both are NaN.
std::optional<std::string> first_difference(const tw_buffer& actual, const tw_buffer& expected);

}  // namespace tilewright::core
