// What vector code costs, in cycles for each point. The weights are reciprocal throughputs for one
// full register, rounded from the instruction tables of recent Intel and AMD cores.
#pragma once

#include "machine/machine.h"
#include "program/graph.h"

namespace tilewright::core {

/// The operations of one iteration of a definition, without its loads and its coordinates.
double arithmetic_cycles(const Definition& definition, const Machine& machine);

/// A `Call` in a loop that is vectorised along the first of `axes`.
double load_cycles(const Expr& read, std::span<const Expr> axes, const Machine& machine);

double store_cycles(Type type, const Machine& machine);

}  // namespace tilewright::core
