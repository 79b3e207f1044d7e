#pragma once

#include <string>

#include "schedule/directive.h"

namespace tilewright::core {

/// What the cost model expects of a stage at the root, with all that is fused into its loops.
struct GroupForecast {
    /// The stored stages, as the directives name them. The root comes first.
    std::vector<Symbol> stages;
    /// The stages that are inlined into those.
    std::vector<Symbol> inlined;
    /// Why these are fused and tiled so, in a sentence or two.
    std::string reason;

    double seconds = 0;
    /// The least time that the arithmetic could take, on all cores and with nothing recomputed.
    double compute_seconds = 0;
    /// The least time that the bytes to and from main memory could take.
    double memory_seconds = 0;
    /// For each cache of the machine, the bytes that pass between it and the next level.
    std::vector<double> traffic_bytes;
    /// The work done over the work needed: 1 where no point is computed twice.
    double recomputation = 1;
    /// 1 where it runs on the calling thread.
    double tasks = 1;
    /// The share of the cores' time in which they have a task.
    double balance = 1;
};

/// A schedule, and what is expected of it.
struct Plan {
    /// With those that the user gave. They may add stages, so they are for `add_stages`.
    Directives directives;
    /// In the order in which they run.
    std::vector<GroupForecast> groups;
    /// For all the groups.
    double seconds = 0;
    /// Whether the search stopped at its budget, with the best that it had.
    bool is_cut_short = false;
    /// Whether it suits only sizes near those that it was made for, as a matrix product's does.
    bool is_tailored = false;
};

}  // namespace tilewright::core
