#pragma once

#include "program/program.h"

namespace tilewright::core {

/// Puts producers before consumers, otherwise keeping the order. Refuses a program without exactly
/// one output, or with a repeated name or axis, an unknown variable, an undefined or cyclic stage,
/// a call of the wrong rank or type, or a rank or depth past the limits. Every front end ends here.
Program validate(Program program);

/// Refuses arguments that are missing, unallocated or of the wrong type or rank, and an output that
/// overlaps an input or itself. Sizes are checked by whatever then runs the program.
void check_arguments(const Program& program, const Arguments& arguments);

}  // namespace tilewright::core
