#pragma once

#include "autoschedule/read_sites.h"

namespace tilewright::core {

/// Cycles for each point of a host: with its channels unrolled, and without.
struct Price {
    double cycles = 0;
    double unshared = 0;
};

/// The operations that have been counted already, since equal ones are evaluated once.
using Counted = std::set<std::pair<int, uint64_t>>;

inline bool is_clamp(const Expr& coordinate) {
    return coordinate->op == Op::Min || coordinate->op == Op::Max;
}

/// Prices a stage, stored or inlined, once all its readers have been planned.
class StagePricer {
public:
    /// `workload` and `sites`, which are by node, grow as the planner goes.
    StagePricer(const Problem& problem, const Workload& workload,
                const std::vector<SiteList>& sites)
        : problem_(problem),
          graph_(problem.graph),
          stages_(problem.stages),
          machine_(problem.machine),
          workload_(workload),
          sites_(sites) {}

    ArrayShape shape_of(int id, std::optional<int> along) const;
    LoadPrice load(const ReadSite& site, const ArrayShape& source) const;
    /// The share of its host's points at which something of these coordinates is evaluated.
    double share(int host, std::span<const Expr> coordinates) const;
    /// The arithmetic of a stage at one site.
    Price arithmetic(int id, const ReadSite& site, Counted& counted) const;
    /// A stage as its own kernel evaluates it.
    ReadSite own_site(int id, std::optional<int> along) const;
    double stores(int id, std::optional<int> along) const;
    /// To store a stage and to load it at each site.
    double stored_cycles(int id, std::optional<int> along) const;
    bool inlining_pays(int id, std::optional<int> along, const SiteList& reads) const;

private:
    /// From an array whose layout is still open. A stage can take the one that suits its reader,
    /// and pay for one transposition itself.
    double likely_load(const ReadSite& site) const;
    double count(const ReadSite& site) const;
    std::optional<int> along_of(const ReadSite& own) const;
    /// A kernel that reads through a clamp has scalar borders as wide as its reads are spread.
    double border_cycles(const SiteList& reads) const;

    const Problem& problem_;
    const StageGraph& graph_;
    const std::vector<StageWork>& stages_;
    const Machine& machine_;
    const Workload& workload_;
    const std::vector<SiteList>& sites_;
};

}  // namespace tilewright::core
