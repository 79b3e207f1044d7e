#pragma once

#include "program/program.h"

namespace tilewright::core {

/// In a program that is compiled, or read from text.
constexpr size_t max_stages = 10'000;

/// Puts producers before consumers, otherwise keeping the order, and numbers the outputs. Refuses a
/// program that breaks a rule of `program.h`, names what is not defined, or has a cycle, a call of
/// the wrong rank or type, or a rank or depth past the limits. Every front end ends here.
Program validate(Program program);

/// Refuses arguments that are missing, unallocated or of the wrong type or rank, and an output that
/// overlaps itself, an input or another output. Sizes are checked by whatever then runs the
/// program.
void check_arguments(const Program& program, const Arguments& arguments);

/// The part of that which a bounds query needs: ranks, extents and parameters. An input may be
/// null.
void check_shapes(const Program& program, const Arguments& arguments);

/// "min", "extent" or "stride", for the `field` of a `ShapeConstraint`.
std::string_view shape_field_name(Op field);

}  // namespace tilewright::core
