#pragma once

#include <string>

#include "cli/job.h"
#include "driver/accelerated.h"

namespace tilewright::core {

/// Fails, naming the first stage that differs, unless the outputs are the reference interpreter's.
/// Returns a line for each.
std::string verify_outputs(const Job& job, const Executable& executable, const Program& program,
                           const Target& target);
std::string verify_outputs(const Job& job, const Accelerated& plan);

}  // namespace tilewright::core
