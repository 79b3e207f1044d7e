#pragma once

#include "autoschedule/contraction_cost.h"
#include "autoschedule/contraction_schedule.h"

namespace tilewright::core {

/// The directives, and of the forecast only the stages.
ContractionPlan write_blocking(const ContractionProblem& problem, const Blocking& blocking);

}  // namespace tilewright::core
