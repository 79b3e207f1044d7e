#pragma once

#include "driver/compilation_steps.h"
#include "driver/explain.h"

namespace tilewright::core {

/// Gives each group its warnings. Stages with a negligible share of the work get none.
void add_speed_warnings(const CompilationSteps& steps, std::vector<ExplainedGroup>& groups);

}  // namespace tilewright::core
