#pragma once

#include "autoschedule/plan.h"
#include "autoschedule/sizes.h"
#include "machine/machine.h"

namespace tilewright::core {

/// Chooses a schedule that keeps the directives `given` and fills in the rest. The same arguments
/// always give the same one, and it is valid at every size.
Plan autoschedule(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                  const Directives& given = {});

/// Up to `count` schedules that differ in their structure. The first is `autoschedule`'s, and the
/// rest follow in order of predicted time.
std::vector<Plan> finalists(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                            int count, const Directives& given = {});

}  // namespace tilewright::core
