// What `compute_with` does to the order of stages and of their definitions.
#pragma once

#include "schedule/stage_plan.h"

namespace tilewright::core {

struct DefinitionId {
    int stage = 0;
    int index = 0;

    auto operator<=>(const DefinitionId&) const = default;
};

/// A definition, and the one whose loops it shares.
struct Sharer {
    DefinitionId definition;
    /// A `ComputeWith`, or null for the leader.
    const Directive* directive = nullptr;
    /// A position in the same `Team`.
    size_t follows = 0;
};

/// Definitions that share loops. Each comes after the one that it follows.
using Team = std::vector<Sharer>;

/// Stages that are computed at one place, by teams that run in order. Most are one stage, with a
/// team of one for each definition.
struct Unit {
    std::vector<int> stages;
    std::vector<Team> teams;
};

/// All the stages, producers first. Refuses to share loops between stages that depend on each
/// other, or in a way that leaves no order.
std::vector<Unit> order_units(const StageGraph& graph, const std::vector<StagePlan>& plans);

}  // namespace tilewright::core
