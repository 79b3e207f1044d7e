// Inlining looks at arithmetic alone, and grouping takes the stages as they are. So each large
// array that ends up in memory gets another chance, in which the whole search runs again.
#pragma once

#include "autoschedule/grouping.h"

namespace tilewright::core {

/// What is decided before stages are grouped.
struct Variation {
    /// `Wrap`s.
    Directives copies;
    Overrides overrides = {};
};

/// An output whose elements are independent takes all its updates before it is stored.
Variation first_variation(const StageGraph& graph, const std::vector<Settled>& settled);

/// The nodes that are worth varying, the largest first.
std::vector<int> arrays_to_vary(const Problem& problem, const Workload& workload,
                                const Grouping& grouping);

/// A pure stage is inlined, or computed anew for its first reader. One with updates is computed in
/// the tiles of a copy. A table among the inputs is copied.
std::vector<Variation> variations_on(const Problem& problem, const Workload& workload,
                                     const Variation& from, int node);

}  // namespace tilewright::core
