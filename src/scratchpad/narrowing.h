// What an accelerator's element type does to a program's floats.
#pragma once

#include "program/program.h"

namespace tilewright::core {

/// Whether a stage is a float sum, whose terms are added in its own type, and in any order.
bool is_float_sum(const Stage& stage);

/// Rounds each float that is wider than `element` to it, wherever one could be stored: inputs, the
/// values of stages, and each step of an update that is not a float sum. So the result does not
/// depend on which stages a plan fuses. `program` has been rewritten.
Program narrow_floats(Program program, Type element);

}  // namespace tilewright::core
