#pragma once

#include "autoschedule/tile_search.h"

namespace tilewright::core {

/// Every stored stage in one group. Readers come before what they read.
struct Grouping {
    std::vector<Group> groups;
    double cycles = 0;
};

/// The work that a search has done and may do, in arrays priced. Counting it, and not the time,
/// makes the result the same on every run.
struct Budget {
    int64_t spent = 0;
    int64_t limit = 0;

    bool is_spent() const { return spent >= limit; }
};

/// The groupings that the search has settled on or set out from, the fastest first. There is one
/// even if the budget is spent.
std::vector<Grouping> search_groupings(const Workload& workload, int first_stage,
                                       const Machine& machine, const TileLimits& limits,
                                       Budget& budget);

}  // namespace tilewright::core
