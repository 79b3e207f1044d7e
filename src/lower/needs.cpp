#include "lower/needs.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

void note_irregular_reads(const StageGraph& graph, const Definition& definition,
                          std::vector<std::set<size_t>>& dimensions) {
    const auto varies = [&](const Expr& e) {
        return e->reads_memory || std::ranges::any_of(definition.axes, [&](const Expr& axis) {
                   return uses(e, axis->name);
               });
    };
    const auto is_irregular = [&](const Expr& e) {
        return std::ranges::any_of(find_all(e, Op::Cast), varies);
    };
    const bool has_irregular_guard = std::ranges::any_of(definition.guards, is_irregular);
    for (const Expr& read : definition.reads) {
        for (size_t d = 0; d < read->args.size(); ++d) {
            if (has_irregular_guard || is_irregular(read[d]))
                dimensions[graph.id(read->name)].insert(d);
        }
    }
}

}  // namespace

Needs::Needs(const StageGraph& graph, Regions whole)
    : graph_(graph), whole_(std::move(whole)), irregular_(graph.size()) {
    for (int stage = graph.first_stage(); stage < graph.size(); ++stage) {
        for (int i = 0; i < graph[stage].definitions(); ++i) {
            note_irregular_reads(graph, graph[stage].definition(i), irregular_);
        }
    }
}

Regions Needs::of(const std::vector<Host*>& hosts, int first) const {
    if (hosts.empty()) return whole_;
    std::vector<Work> work;
    for (const Host* host : hosts) {
        Box domain = host->domain.remaining();
        const Box all =
            cover(graph_, host->stage, whole_.at(host->stage)).domains[host->definition];
        for (size_t i = 0; i < domain.size(); ++i) {
            if (all[i].is_point()) domain[i] = all[i];
        }
        work.push_back({host->stage, host->definition, std::move(domain)});
    }
    Regions regions = infer_regions(graph_, work, first, std::bind_front(&Needs::confine, this));
    // The hook sees only stages, but a packed copy reads all of an input's region too.
    for (auto& [id, region] : regions) {
        if (graph_[id].is_input()) confine(id, region);
    }
    return regions;
}

/// Keeps a region within the one inferred further out, which is what was checked and allocated.
/// Bounds on quasi-affine coordinates shrink with the tile by themselves; the rest need not.
void Needs::confine(int stage, Box& region) const {
    if (irregular_[stage].empty()) return;
    const auto outer = std::find_if(around_.rbegin(), around_.rend(), [&](const Regions* regions) {
        return regions->contains(stage);
    });
    const Box& limit = (outer == around_.rend() ? whole_ : **outer).at(stage);
    for (const size_t d : irregular_[stage]) {
        region[d] = {max(region[d].lo, limit[d].lo), min(region[d].hi, limit[d].hi)};
    }
}

}  // namespace tilewright::core
