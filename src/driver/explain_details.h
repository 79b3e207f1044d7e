#pragma once

#include "driver/compilation_steps.h"
#include "driver/explain.h"

namespace tilewright::core {

/// Fills in all of `ExplainedDetails` but its times. `source` is the program as the user wrote it,
/// and `first_loops` are as `build-loops` leaves them.
ExplainedDetails explain_details(const Program& source, const CompilationSteps& steps,
                                 const Stmt& first_loops,
                                 const std::vector<ExplainedGroup>& groups);

}  // namespace tilewright::core
