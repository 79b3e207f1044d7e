#pragma once

#include "autoschedule/group.h"
#include "schedule/directive.h"

namespace tilewright::core {

/// Writes a group as the directives that a user would.
void add_directives(const StageGraph& graph, const Workload& workload, const Group& group,
                    const Machine& machine, Directives& directives);

}  // namespace tilewright::core
