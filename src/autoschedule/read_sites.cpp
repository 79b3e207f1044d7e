#include "autoschedule/read_sites.h"

#include "ir/simplify.h"

namespace tilewright::core {

Expr lane_of(const Problem& problem, int stage, int definition, std::optional<int> along) {
    const GraphNode& node = problem.graph[stage];
    const Definition& own = node.definition(definition);
    const DefinitionWork& work = problem.stages[stage].definitions[definition];
    if (work.scatters && !work.steps.empty()) return work.steps.front();
    if (!along) return {};
    if (own.pure_axes[*along]) return node.axes[*along];
    const auto is_recurrence = [&](const Expr& read) {
        return read->name == node.name() && read->args != own.coordinates;
    };
    const bool walks_row = !work.steps.empty() && moves_along(own, own.axes.front(), *along);
    return walks_row && std::ranges::none_of(own.reads, is_recurrence) ? work.steps.front()
                                                                       : Expr();
}

std::vector<ReadSite> own_reads(const Problem& problem, int stage, std::optional<int> along) {
    const StageWork& work = problem.stages[stage];
    std::vector<ReadSite> reads;
    for (int i = 0; i < std::ssize(work.definitions); ++i) {
        const Expr lane = lane_of(problem, stage, i, along);
        for (const Expr& read : work.definitions[i].reads)
            reads.push_back({stage, read, lane, work.depth, work.definitions[i].iterations, i});
    }
    return reads;
}

SiteList inlined_reads(const Problem& problem, int stage, const SiteList& sites) {
    const GraphNode& node = problem.graph[stage];
    const StageWork& work = problem.stages[stage];
    SiteList reads;
    for (const ReadSite& site : sites.sites) {
        ExprMap coordinates;
        for (size_t d = 0; d < node.axes.size(); ++d) coordinates[node.axes[d]] = site.read[d];
        Rewriter at_site = substitution(std::move(coordinates));
        for (const DefinitionWork& definition : work.definitions) {
            for (const Expr& read : definition.reads) {
                reads.add({site.host, at_site(read), site.lane, site.depth + work.depth,
                           site.times * definition.iterations, site.definition});
            }
        }
    }
    return reads;
}

bool sums_large_columns(const Problem& problem, int stage, int definition) {
    const StageWork& own = problem.stages[stage];
    const DefinitionWork& work = own.definitions[definition];
    if (work.iterations <= 4 * short_reduction || !own.along) return false;
    const double row_bytes = own.shape.extents[*own.along] * own.widest_bytes;
    const double cache = problem.machine.caches.back().capacity;
    return row_bytes > 16 * cache_line_bytes &&
           std::ranges::any_of(work.reads, [&](const Expr& read) {
               const double points = problem.stages[problem.graph.id(read->name)].points();
               return 2 * points > own.points() * work.iterations &&
                      8 * points * read->type.bytes() > cache;
           });
}

Footprint site_footprint(const Problem& problem, int host, const Expr& read) {
    const std::vector<Expr>& axes = problem.graph[host].axes;
    const std::vector<double>& extents = problem.stages[host].shape.extents;
    std::vector<Expr> coordinates = read->args;
    for (Expr& coordinate : coordinates) {
        std::vector<size_t> used;
        for (size_t d = 0; d < axes.size(); ++d) {
            if (uses(coordinate, axes[d]->name)) used.push_back(d);
        }
        if (used.size() < 2) continue;
        used.erase(std::ranges::max_element(used, {}, [&](size_t d) { return extents[d]; }));
        ExprMap ranged;
        for (const size_t d : used) {
            ranged[axes[d]] = variable(Symbol("#" + axes[d]->name.str()), index_type,
                                       {0, static_cast<Wide>(extents[d]) - 1});
        }
        coordinate = substitution(std::move(ranged))(coordinate);
    }
    return footprint_of(with_args(read, std::move(coordinates)), axes);
}

LoadPrice price_site(const Problem& problem, const ReadSite& site, const ArrayShape& source,
                     bool has_update_loops) {
    const StageWork& host = problem.stages[site.host];
    const std::vector<Expr>& steps = host.definitions[site.definition].steps;
    std::vector<Expr> unrollable;
    if (has_update_loops && !steps.empty()) unrollable.push_back(steps.front());
    for (size_t d = 0; !has_update_loops && d < host.shape.extents.size(); ++d) {
        if (host.shape.extents[d] >= transposed_rows)
            unrollable.push_back(problem.graph[site.host].axes[d]);
    }
    return price_load(site.read, site.lane, unrollable, source, problem.machine);
}

}  // namespace tilewright::core
