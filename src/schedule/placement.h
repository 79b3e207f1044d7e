#pragma once

#include "schedule/sites.h"

namespace tilewright::core {

/// A unit at one of the sites where it is computed.
struct Instance {
    const Unit* unit = nullptr;
    std::vector<Compute::Entry> stages;
    /// For each team: the run of each member, or of each specialization of its only member.
    std::vector<std::vector<size_t>> runs;
};

/// Where everything is computed and stored. It refers to the plans and units.
struct Placement {
    Sites sites;
    /// Consumers come first in both.
    std::map<Site, std::vector<Instance>> computed = {};
    std::map<Site, std::vector<Storage::Entry>> stored = {};
    /// For each node, the definitions that are not inlined and whose statements read or evaluate
    /// it.
    std::vector<std::set<DefinitionId>> readers = {};
};

/// Refuses to compute a stage where one of its readers cannot see it, or to store it further in.
Placement place_stages(const StageGraph& graph, const std::vector<StagePlan>& plans,
                       const std::vector<Unit>& units);

}  // namespace tilewright::core
