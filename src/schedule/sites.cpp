#include "schedule/sites.h"

#include <ranges>

#include "support/error.h"

namespace tilewright::core {
namespace {

/// Passes recurse over stages that are computed within one another.
constexpr size_t max_nesting = 200;
/// A stage is repeated in each definition and specialization of its host, which multiplies.
constexpr size_t max_runs_of_a_stage = 1024;

}  // namespace

size_t Sites::add(Run run, const SourceLocation& where) {
    nesting_.push_back(run.outside.run ? nesting_[*run.outside.run] + 1 : 1);
    if (nesting_.back() > max_nesting) {
        fail(where, "more than {} stages are computed within one another", max_nesting);
    }
    std::vector<size_t>& same = by_stage_[run.definition.stage];
    if (same.size() == max_runs_of_a_stage) {
        fail(where,
             "`{}` would need more than {} loop nests, in all the updates and specializations "
             "around it\n  compute it further out",
             graph_[run.definition.stage].name(), max_runs_of_a_stage);
    }
    same.push_back(runs_.size());
    runs_.push_back(std::move(run));
    return same.back();
}

const std::vector<size_t>& Sites::runs_of(int stage) const {
    static const std::vector<size_t> none;
    const auto found = by_stage_.find(stage);
    return found == by_stage_.end() ? none : found->second;
}

Site Sites::at(size_t run, size_t depth) const {
    const Run& own = runs_[run];
    return own.leader && depth <= own.shared ? at(*own.leader, depth) : Site{run, depth};
}

std::vector<Site> Sites::path(Site site) const {
    std::vector<Site> sites{site};
    while (site.run) {
        site = site.depth > 0 ? at(*site.run, site.depth - 1) : runs_[*site.run].outside;
        sites.push_back(site);
    }
    return sites;
}

std::optional<Site> Sites::find_around(const Site& site, const std::set<Site>& candidates) const {
    if (candidates.contains({})) return Site{};
    const std::vector<Site> around = path(site);
    for (const Site& step : std::views::reverse(around)) {
        if (candidates.contains(step)) return step;
    }
    return std::nullopt;
}

const Loop* Sites::loop_around(const Site& site) const {
    return site.run && site.depth > 0 ? &runs_[*site.run].nest.loops[site.depth - 1] : nullptr;
}

std::string Sites::spell(const Site& site) const {
    if (!site.run) return "compute_root()";
    const Run& run = runs_[*site.run];
    if (site.depth == 0) return spell(run.outside);
    return fmt::format("compute_at({}, {})", graph_[run.definition.stage].name(),
                       run.nest.tiling.axes[loop_around(site)->axis].name);
}

}  // namespace tilewright::core
