#pragma once

#include "driver/speed_warnings.h"

namespace tilewright::core {

/// Fills in all of `ExplainedDetails` but its times. `source` is the program as the user wrote it,
/// and `first_loops` are as `build-loops` leaves them.
ExplainedDetails explain_details(const Program& source, const CompilationSteps& steps,
                                 const Stmt& first_loops,
                                 const std::vector<ExplainedGroup>& groups);

/// The outermost `Produce`s, in the order in which they run.
std::vector<Stmt> roots_of(const Stmt& body);

}  // namespace tilewright::core
