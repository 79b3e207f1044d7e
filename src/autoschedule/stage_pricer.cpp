#include "autoschedule/stage_pricer.h"

#include <cmath>

namespace tilewright::core {
namespace {

/// Cycles for one clamped read in a scalar border, with the arithmetic that it feeds.
constexpr double border_read = 4;
/// The share of a vector's cost that an operation has where it is the same in all lanes: within a
/// reduction's loop, which takes several vectors at a time, and where it leaves the row.
constexpr double uniform_in_loop = 0.15;
constexpr double uniform_in_row = 0.02;

}  // namespace

ArrayShape StagePricer::shape_of(int id, std::optional<int> along) const {
    return stages_[id].shape.is_internal ? dense_along(stages_[id].shape.extents, along)
                                         : stages_[id].shape;
}

LoadPrice StagePricer::load(const ReadSite& site, const ArrayShape& source) const {
    const auto host = workload_.find(site.host);
    return price_site(
        problem_, site, source,
        host != workload_.end() ? host->second.passes > 1 : !graph_[site.host].is_pointwise());
}

double StagePricer::likely_load(const ReadSite& site) const {
    const int source = graph_.id(site.read->name);
    const double natural = load(site, stages_[source].shape).cycles;
    double best = natural;
    for (int d = 0; stages_[source].shape.is_internal && d < graph_[source].array->rank(); ++d) {
        if (natural < gathered_load / 2 || !site.lane || !uses(site.read[d], site.lane->name))
            continue;
        best = std::min(best, load(site, shape_of(source, d)).cycles +
                                  transposed_load_cycles(site.read->type, machine_));
    }
    return best;
}

double StagePricer::share(int host, std::span<const Expr> coordinates) const {
    const auto kernel = workload_.find(host);
    if (kernel == workload_.end() || !kernel->second.channels) return 1;
    const int d = *kernel->second.channels;
    const auto differs = [&](const Expr& e) { return uses(e, graph_[host].axes[d]->name); };
    return std::ranges::any_of(coordinates, differs) ? 1 : 1 / kernel->second.extents[d];
}

double StagePricer::count(const ReadSite& site) const {
    return stages_[site.host].points() * site.times * share(site.host, site.read->args);
}

Price StagePricer::arithmetic(int id, const ReadSite& site, Counted& counted) const {
    Price price;
    for (int i = 0; i < graph_[id].definitions(); ++i) {
        const DefinitionWork& work = stages_[id].definitions[i];
        std::vector<Expr> point = work.steps;
        for (size_t d = 0; d < site.read->args.size(); ++d) {
            if (graph_[id].definition(i).pure_axes[d]) point.push_back(site.read[d]);
        }
        const Expr lane = site.host == id ? lane_of(problem_, id, i, along_of(site)) : site.lane;
        const double times = site.times * work.iterations;
        for (const auto& [axes, cycles] : work.arithmetic) {
            std::vector<Expr> used;
            uint64_t key = (axes * 64) + i;
            for (size_t k = 0; k < point.size(); ++k) {
                if ((axes >> (k % 64) & 1) == 0) continue;
                key = (key * 31) + used.emplace_back(point[k])->hash;
            }
            if (!counted.emplace(site.host, key).second) continue;
            const auto varies = [&](const Expr& e) { return uses(e, lane->name); };
            const double weight = !lane                               ? scalar_penalty(machine_)
                                  : std::ranges::any_of(used, varies) ? 1
                                  : times > 1                         ? uniform_in_loop
                                                                      : uniform_in_row;
            price.unshared += cycles * times * weight;
            price.cycles += cycles * times * weight * share(site.host, used);
        }
    }
    return price;
}

ReadSite StagePricer::own_site(int id, std::optional<int> along) const {
    const GraphNode& node = graph_[id];
    return {id, element(node.array->type, node.name(), 0, node.axes),
            along ? node.axes[*along] : Expr()};
}

std::optional<int> StagePricer::along_of(const ReadSite& own) const {
    const auto found = std::ranges::find(own.read->args, own.lane);
    return own.lane ? std::optional<int>(found - own.read->args.begin()) : std::nullopt;
}

double StagePricer::stores(int id, std::optional<int> along) const {
    double each = 0;
    for (const Type type : graph_[id].stage->types()) each += store_cycles(type, machine_);
    if (graph_[id].is_pointwise()) return each;
    double cycles = 0;
    for (int i = 0; i < graph_[id].definitions(); ++i) {
        const DefinitionWork& work = stages_[id].definitions[i];
        const bool is_scalar = work.scatters || !lane_of(problem_, id, i, along);
        cycles += work.iterations * (is_scalar ? scattered_update : 2 * each);
    }
    return cycles;
}

double StagePricer::stored_cycles(int id, std::optional<int> along) const {
    Counted counted;
    double own = arithmetic(id, own_site(id, along), counted).cycles + stores(id, along);
    for (const ReadSite& read : own_reads(problem_, id, along))
        own += read.times * likely_load(read);
    if (along) {
        const double row = stages_[id].shape.extents[*along];
        const double lanes = 1.0 * machine_.vector_bytes / graph_[id].array->type.bytes();
        own = (own * std::clamp(lanes / row, 1.0, scalar_penalty(machine_))) +
              (row_cycles(row, true) / row);
    }
    double cycles = own * stages_[id].points();
    const ArrayShape shape = shape_of(id, along);
    for (const ReadSite& site : sites_[id].sites) cycles += count(site) * load(site, shape).cycles;
    return cycles;
}

bool StagePricer::inlining_pays(int id, std::optional<int> along, const SiteList& reads) const {
    double inlined = border_cycles(reads);
    Counted counted;
    for (const ReadSite& site : sites_[id].sites)
        inlined += stages_[site.host].points() * arithmetic(id, site, counted).cycles;
    for (const ReadSite& read : reads.sites) {
        // What the host reads already costs nothing more.
        const SiteList& others = sites_[graph_.id(read.read->name)];
        if (!others.known.contains({read.host, &*read.read}))
            inlined += count(read) * likely_load(read);
    }
    return inlined <= stored_cycles(id, along);
}

double StagePricer::border_cycles(const SiteList& reads) const {
    std::map<int, std::vector<Reach>> clamped;
    std::map<int, double> loads;
    for (const ReadSite& site : reads.sites) {
        const std::optional<int> along = workload_.at(site.host).along;
        const Footprint footprint = site_footprint(problem_, site.host, site.read);
        for (size_t d = 0; along && d < footprint.size(); ++d) {
            if (!is_clamp(site.read[d]) || footprint[d].axis != along || footprint[d].scale == 0)
                continue;
            clamped[site.host].push_back(footprint[d]);
            loads[site.host] += site.times;
        }
    }
    double cycles = 0;
    for (const auto& [host, reaches] : clamped) {
        const Reach first = std::ranges::min(reaches, {}, &Reach::lo);
        const Reach last = std::ranges::max(reaches, {}, &Reach::hi);
        const Kernel& kernel = workload_.at(host);
        const double rows = kernel.points() / kernel.extents[*kernel.along];
        const double spread = last.hi - first.lo + 1 - std::abs(first.scale);
        cycles += rows * std::max(spread, 0.0) / std::abs(first.scale) * border_read * loads[host];
    }
    return cycles;
}

}  // namespace tilewright::core
