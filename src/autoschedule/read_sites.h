#pragma once

#include "autoschedule/workload.h"

namespace tilewright::core {

/// A read that the kernel `host` makes, in its own axes, beneath `depth` levels of expression.
struct ReadSite {
    int host = 0;
    Expr read;
    /// The variable that differs between its lanes. None in scalar code.
    Expr lane;
    int depth = 0;
    /// How often it is read for each point of the host.
    double times = 1;
    /// The host's definition that it lies in.
    int definition = 0;
};

/// Distinct sites, in the order in which they were found.
struct SiteList {
    std::vector<ReadSite> sites;
    std::set<std::pair<int, const Node*>> known;

    void add(const ReadSite& site) {
        if (known.emplace(site.host, &*site.read).second) sites.push_back(site);
    }
};

/// What a stage reads when it is a kernel with vectors along `along`.
std::vector<ReadSite> own_reads(const Problem& problem, int stage, std::optional<int> along);

/// What the readers of a stage would read in its place.
SiteList inlined_reads(const Problem& problem, int stage, const SiteList& sites);

/// The variable for the lanes of one definition of such a kernel.
Expr lane_of(const Problem& problem, int stage, int definition, std::optional<int> along);

/// Whether an update adds up the rows of a large array, each element once. Accumulators in
/// registers would walk down that array a few columns at a time.
bool sums_large_columns(const Problem& problem, int stage, int definition);

/// What one point of the host touches. Where a coordinate adds axes, the shorter take all their
/// values.
Footprint site_footprint(const Problem& problem, int host, const Expr& read);

/// A site's load from an array of this shape. `has_update_loops` is about its host.
LoadPrice price_site(const Problem& problem, const ReadSite& site, const ArrayShape& source,
                     bool has_update_loops);

}  // namespace tilewright::core
