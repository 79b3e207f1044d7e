#pragma once

#include <set>

#include "program/program.h"

namespace tilewright::core {

/// The inputs and the other stages that a stage reads.
std::set<Symbol> sources_of(const Stage& stage);

/// The value of a stage with these axes that equals `array`, whose components have `types`.
Expr read_at_axes(Symbol array, const std::vector<Type>& types, const std::vector<Symbol>& axes);

void redirect_reads(Stage& stage, Symbol from, Symbol to);

}  // namespace tilewright::core
