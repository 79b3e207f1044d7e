#pragma once

#include "autoschedule/contraction_schedule.h"

namespace tilewright::core {

/// For a window that slides over each of many channels apart: a depthwise convolution or a pool.
/// Neighbouring outputs are computed together to share their loads, and masks take the borders,
/// which are much of a small plane. Nothing for an image with long rows and few channels.
std::optional<ContractionPlan> schedule_window(const ContractionProblem& problem);

}  // namespace tilewright::core
