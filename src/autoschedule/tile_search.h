#pragma once

#include "autoschedule/group.h"

namespace tilewright::core {

/// What a search may be held to, for schedules that differ from the model's favourite.
struct TileLimits {
    int longest_step = 64;
    /// The share of the root's rows that a tile may span.
    double widest_band = 1;
    double fewest_tasks_per_core = 0;
};

/// The fastest loops for these stages that the model finds, changing one axis of the tile at a
/// time. Adds the arrays that it has priced to `effort`.
Group best_group(const Workload& workload, std::vector<int> stages, const Machine& machine,
                 const TileLimits& limits, int64_t& effort);

}  // namespace tilewright::core
