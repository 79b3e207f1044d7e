#pragma once

#include <set>

#include "schedule/nest.h"
#include "schedule/shared_loops.h"

namespace tilewright::core {

/// A place in the tree: within the first `depth` loops of a run, or at the root. A place within
/// shared loops is named by the run that leads them.
struct Site {
    std::optional<size_t> run;
    size_t depth = 0;

    auto operator<=>(const Site&) const = default;
};

/// The loops of one definition, under one specialization, at one place where its stage is computed.
struct Run {
    DefinitionId definition;
    const LoopPlan* plan = nullptr;
    Nest nest;
    Site outside;
    /// The run whose first `shared` loops it shares.
    std::optional<size_t> leader = {};
    size_t shared = 0;
};

/// The runs so far, and the ways between their sites.
class Sites {
public:
    explicit Sites(const StageGraph& graph) : graph_(graph) {}

    size_t add(Run run, const SourceLocation& where);
    const Run& operator[](size_t run) const { return runs_[run]; }
    /// Of one stage.
    const std::vector<size_t>& runs_of(int stage) const;

    Site at(size_t run, size_t depth) const;
    /// The innermost site of a run. Lanes cannot each have storage, so it is outside a vector loop.
    Site innermost(size_t run) const { return at(run, runs_[run].nest.outside_vector()); }
    /// `site`, and each one around it, out to the root.
    std::vector<Site> path(Site site) const;
    /// The outermost of `candidates` that is or encloses `site`.
    std::optional<Site> find_around(const Site& site, const std::set<Site>& candidates) const;
    /// The loop just outside a site. Null at the root, and outside a run's first loop.
    const Loop* loop_around(const Site& site) const;

    /// The directive that places a stage there.
    std::string spell(const Site& site) const;

private:
    const StageGraph& graph_;
    std::vector<Run> runs_;
    std::vector<size_t> nesting_;
    std::map<int, std::vector<size_t>> by_stage_;
};

}  // namespace tilewright::core
