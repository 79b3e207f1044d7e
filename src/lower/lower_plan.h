#pragma once

#include "lower/lower.h"
#include "scratchpad/planner.h"

namespace tilewright::core {

/// The loops that carry out a plan: for each layer, one over all its tiles, in which transfers fill
/// and empty the scratchpads, and stages touch nothing else.
LoopProgram lower_plan(const Network& network, const Accelerator& machine,
                       const std::vector<PlannedLayer>& layers);

}  // namespace tilewright::core
