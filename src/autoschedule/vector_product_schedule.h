#pragma once

#include "autoschedule/contraction_schedule.h"

namespace tilewright::core {

/// For a matrix by a vector, or a batch of those. Each element of the matrix is used once, so
/// several of its rows are read side by side, in the order of memory. Nothing where the output is
/// too short to give each core a share.
std::optional<ContractionPlan> schedule_vector_product(const ContractionProblem& problem);

}  // namespace tilewright::core
