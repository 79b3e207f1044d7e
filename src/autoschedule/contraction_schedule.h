#pragma once

#include "autoschedule/contraction.h"
#include "autoschedule/plan.h"
#include "machine/machine.h"

namespace tilewright::core {

/// The loops of one contraction, with its epilogue and the stages that are fused into it.
struct ContractionPlan {
    Directives directives;
    GroupForecast forecast;

    /// Does nothing if the stage is inlined already.
    void inline_stage(Symbol stage);
};

/// What scheduling one needs to know.
struct ContractionProblem {
    const StageGraph& graph;
    const Machine& machine;
    const Contraction& contraction;
    /// For new stages and loops.
    NameSupply& names;
    /// 0 for the schedule that is predicted to be the fastest, 1 for the next, and so on.
    size_t rank = 0;

    /// By axis of the update: the loops of the root, and those of the sum, before any split.
    std::map<int, Symbol> root_loops() const;
    std::map<int, Symbol> sum_loops() const;
};

/// Whether the program has a reduction whose best schedule changes quickly with its sizes.
bool has_products(const std::vector<Contraction>& contractions);

/// Nothing where the general search would do as well, as for a short reduction in an image
/// pipeline, which gains more from fusion.
std::optional<ContractionPlan> schedule_contraction(const ContractionProblem& problem);

}  // namespace tilewright::core
