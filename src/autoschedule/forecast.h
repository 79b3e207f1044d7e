#pragma once

#include "autoschedule/group.h"
#include "autoschedule/plan.h"

namespace tilewright::core {

GroupForecast forecast(const Problem& problem, const Workload& workload, const Group& group);

}  // namespace tilewright::core
