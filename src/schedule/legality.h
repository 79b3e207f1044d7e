#pragma once

#include "program/graph.h"
#include "schedule/nest.h"

namespace tilewright::core {

/// `nest`, the loops of one definition, with each loop's `coincident` flag found. Refuses an order,
/// or a parallel or vector loop, that would break a dependence between two iterations, and shows
/// them. A parallel or vector loop that is left without the flag belongs to an atomic reduction.
Nest check_order(const StageGraph& graph, int stage, int definition, Nest nest);

}  // namespace tilewright::core
