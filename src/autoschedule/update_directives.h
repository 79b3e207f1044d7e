#pragma once

#include "autoschedule/workload.h"
#include "schedule/directive.h"

namespace tilewright::core {

/// Iterations. Fewer take less time than waking the threads does.
constexpr double least_parallel_work = 1 << 16;
/// Enough to even out the cores' finishing times.
constexpr double tasks_per_core = 8;
/// Threads share a row in pieces of at least this many elements.
constexpr double shortest_band = 256;
/// Each step of a sum waits for the last, so this many vectors run side by side.
constexpr int accumulators = 4;

/// How many of the widest of a stage's components fill a register.
int natural_lanes(const Stage& stage, const Machine& machine);

/// Gives each definition of a stage vectors where its dependences allow, and threads too if it is
/// `at_root`. `extents` are those of the part that is computed at one time.
void add_update_directives(const Problem& problem, const Workload& workload, int stage,
                           const std::vector<double>& extents, bool at_root,
                           Directives& directives);

}  // namespace tilewright::core
