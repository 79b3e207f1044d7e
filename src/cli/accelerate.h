// The commands, for a scratchpad accelerator.
#pragma once

#include "cli/program_file.h"
#include "driver/accelerated.h"

namespace tilewright::core {

/// The request's machine, if that is an accelerator. Otherwise it refuses the planner's options.
std::optional<Accelerator> accelerator_of(const Request& request);

/// At the sizes that the options give, or else at the estimates.
Accelerated plan_program(const ProgramFile& file, const Accelerator& machine,
                         const Request& request);

void execute_plan(Request request);
void run_accelerated(Request request, const Accelerator& machine);

}  // namespace tilewright::core
