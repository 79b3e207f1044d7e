#pragma once

#include "program/program.h"

namespace tilewright::core {

/// The program that gives the same results on buffers whose dimensions are listed backwards. Its
/// loops then start from the other end. Reductions keep their order.
///
///   f(x, y) = in(x + 1, y)
/// becomes
///   f(y, x) = in(y, x + 1)
///
/// `program` has been through `rewrite_algorithm`, since random numbers follow the order of axes.
Program reverse_axes(Program program);

}  // namespace tilewright::core
