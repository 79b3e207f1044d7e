#pragma once

#include "autoschedule/group.h"

namespace tilewright::core {

/// Says a group's loops in directives. What the user has settled is left as it is.
void add_directives(const Problem& problem, const Workload& workload, const Group& group,
                    Directives& directives);

}  // namespace tilewright::core
