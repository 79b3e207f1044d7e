#pragma once

#include "program/program.h"

namespace tilewright::core {

using ExprMapping = std::function<Expr(const Expr&)>;

/// Replaces each expression in the constraints of an input.
void map_expressions(Array& input, const ExprMapping& map);
/// The same for all of a stage: its definitions, domains, bounds, constraints and iteration.
void map_expressions(Stage& stage, const ExprMapping& map);

}  // namespace tilewright::core
