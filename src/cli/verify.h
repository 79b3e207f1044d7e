#pragma once

#include <string>

#include "cli/job.h"

namespace tilewright::core {

/// Fails unless the job's outputs are what the reference interpreter gives. Returns a line for
/// each.
std::string verify_outputs(const Job& job, const Executable& executable, const Program& program);

}  // namespace tilewright::core
