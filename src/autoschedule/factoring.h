#pragma once

#include "autoschedule/workload.h"
#include "schedule/directive.h"

namespace tilewright::core {

struct Factoring {
    /// `Split`s and `RFactor`s.
    Directives directives;
    PartialResults partial_results;
};

/// Gives the large reductions whose pure axes cannot fill the machine a partial result for each
/// chunk of the domain, and for each lane where they read along it.
Factoring factor_reductions(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                            const std::vector<Settled>& settled);

}  // namespace tilewright::core
