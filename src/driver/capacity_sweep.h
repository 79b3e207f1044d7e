// A plan's traffic against the size of the scratchpads.
#pragma once

#include "driver/accelerated.h"

namespace tilewright::core {

struct SweepPoint {
    /// The bytes of the largest scratchpad. The others keep their proportion to it.
    int64_t capacity = 0;
    /// Whether every layer fits. The rest are 0 if not.
    bool fits = false;
    double bytes = 0;
    double one_pass_bytes = 0;
    double seconds = 0;
};

/// Refuses capacities of which none will do.
std::vector<SweepPoint> sweep_capacity(const Program& program, const Accelerator& machine,
                                       const PlannerOptions& options, const Target& target,
                                       const std::set<int64_t>& capacities);

std::string sweep_csv(const std::vector<SweepPoint>& points);
std::string sweep_svg(const std::vector<SweepPoint>& points);

}  // namespace tilewright::core
