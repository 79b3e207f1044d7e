#pragma once

#include "driver/compilation_steps.h"
#include "driver/explain.h"

namespace tilewright::core {

/// Gives each group what it pads and packs in this call, and the stages that it keeps between
/// calls.
void add_staging(const CompilationSteps& steps, std::vector<ExplainedGroup>& groups);

}  // namespace tilewright::core
