// Between a compiled function's list of Arguments and a program's inputs and parameters.
#pragma once

#include "frontend/api/build_program.h"

namespace tilewright::detail {

/// Of a Param, an input, or one component of an output.
Argument to_argument(const std::shared_ptr<const Entity>& entity, int component = 0);

/// The program's name for each argument, or an empty one where the pipeline does not use it.
/// Refuses a list that repeats something, or that lacks an ImageParam or a Param. A Buffer may be
/// left out.
std::vector<core::Symbol> match_arguments(const BuiltProgram& built,
                                          const std::vector<Argument>& arguments,
                                          const SourceLocation& where);

/// A constant as the value of the parameter `name`. Refuses an integer that would change.
core::Scalar to_scalar(const Operand& constant, Type type, const std::string& name,
                       const SourceLocation& where);

/// `owner` keeps the program's entities alive.
PipelineText text_of(const BuiltProgram& built, const std::shared_ptr<const void>& owner);

}  // namespace tilewright::detail
