#include "schedule/shared_loops.h"

#include <numeric>
#include <utility>

#include "support/error.h"

namespace tilewright::core {
namespace {

struct Link {
    DefinitionId leader;
    const Directive* directive;
};

/// By follower.
using Links = std::map<DefinitionId, Link>;

Links find_links(const StageGraph& graph, const std::vector<StagePlan>& plans) {
    Links links;
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        for (const Directive* directive : plans[id].directives) {
            const auto* with = std::get_if<ComputeWith>(&directive->action);
            const auto other = with ? graph.find(with->level.stage) : std::nullopt;
            if (!other) continue;
            const DefinitionId leader{*other, with->level.definition.value_or(0)};
            if (graph[*other].is_input() || leader.index >= graph[*other].definitions()) {
                fail(directive->where, "`{}` has no such loops to share", with->level.stage);
            }
            if (!plans[id].definitions[directive->definition].specializations.empty() ||
                !plans[*other].definitions[leader.index].specializations.empty()) {
                fail(directive->where, "`{}` and `{}` cannot share loops, since one is specialized",
                     graph[id].label(directive->definition), graph[*other].label(leader.index));
            }
            links.insert_or_assign({id, directive->definition}, Link{leader, directive});
        }
    }
    return links;
}

Team team_of(const StageGraph& graph, const Links& links, DefinitionId leader) {
    Team team{{leader}};
    for (size_t at = 0; at < team.size(); ++at) {
        for (const auto& [follower, link] : links) {
            if (link.leader != team[at].definition) continue;
            for (const Sharer& other : team) {
                if (other.definition.stage != follower.stage) continue;
                fail(link.directive->where,
                     "`{}` cannot share loops with `{}`: one stage's definitions run in order",
                     graph[follower.stage].label(follower.index),
                     graph[follower.stage].label(other.definition.index));
            }
            team.push_back({follower, link.directive, at});
        }
    }
    return team;
}

const SourceLocation& blame(const Links& links, const std::vector<int>& stages) {
    const auto within = [&](const auto& link) {
        return std::ranges::count(stages, link.first.stage) != 0;
    };
    return std::ranges::find_if(links, within)->second.directive->where;
}

/// Takes, while there is one, a team whose members are all next in their stages.
std::vector<Team> order_teams(const StageGraph& graph, const Links& links,
                              const std::vector<int>& stages) {
    std::vector<Team> teams;
    std::map<int, int> next;
    const auto is_ready = [&](const Sharer& sharer) {
        return next[sharer.definition.stage] == sharer.definition.index;
    };
    for (bool moved = true; std::exchange(moved, false);) {
        for (const int stage : stages) {
            const DefinitionId first{stage, next[stage]};
            if (first.index == graph[stage].definitions() || links.contains(first)) continue;
            Team team = team_of(graph, links, first);
            if (!std::ranges::all_of(team, is_ready)) continue;
            for (const Sharer& sharer : team) ++next[sharer.definition.stage];
            teams.push_back(std::move(team));
            moved = true;
        }
    }
    for (const int stage : stages) {
        if (next[stage] == graph[stage].definitions()) continue;
        fail(blame(links, stages),
             "these uses of compute_with leave no order in which `{}` can run",
             graph[stage].label(next[stage]));
    }
    return teams;
}

/// For each node, the first stage of its unit.
std::vector<int> find_heads(const StageGraph& graph, const Links& links) {
    std::vector<int> heads(graph.size());
    std::iota(heads.begin(), heads.end(), 0);
    for (const auto& [follower, link] : links) {
        const auto [low, high] = std::minmax({heads[follower.stage], heads[link.leader.stage]});
        std::ranges::replace(heads, high, low);
    }
    return heads;
}

/// Finds a stage that needs, through any chain of units, another of its own unit.
[[noreturn]] void refuse_dependence(const StageGraph& graph, const Links& links,
                                    const std::vector<int>& heads) {
    for (const auto& [follower, link] : links) {
        std::vector<bool> after(graph.size());
        for (int id = graph.first_stage(); id < graph.size(); ++id) {
            const bool is_member = heads[id] == heads[follower.stage];
            if (is_member && after[id]) {
                fail(link.directive->where,
                     "cannot compute `{}` with `{}`: `{}` needs values of a stage whose loops it "
                     "would share\n  use compute_at instead",
                     graph[follower.stage].name(), graph[link.leader.stage].name(),
                     graph[id].name());
            }
            if (!is_member && !after[id]) continue;
            for (const int consumer : graph[id].consumers) after[consumer] = true;
        }
    }
    fail(links.begin()->second.directive->where,
         "these uses of compute_with leave no order: two groups of stages each need the other");
}

}  // namespace

std::vector<Unit> order_units(const StageGraph& graph, const std::vector<StagePlan>& plans) {
    const Links links = find_links(graph, plans);
    const std::vector<int> heads = find_heads(graph, links);
    std::map<int, std::vector<int>> members;
    std::vector<int> waiting(graph.size());
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        members[heads[id]].push_back(id);
        for (const int consumer : graph[id].consumers) ++waiting[heads[consumer]];
    }
    std::set<int> ready;
    for (const auto& [head, stages] : members) {
        if (waiting[head] == 0) ready.insert(head);
    }
    std::vector<Unit> units;
    while (!ready.empty()) {
        const std::vector<int>& stages = members[ready.extract(ready.begin()).value()];
        units.push_back({stages, order_teams(graph, links, stages)});
        for (const int stage : stages) {
            for (const int consumer : graph[stage].consumers) {
                if (--waiting[heads[consumer]] == 0) ready.insert(heads[consumer]);
            }
        }
    }
    if (units.size() != members.size()) refuse_dependence(graph, links, heads);
    return units;
}

}  // namespace tilewright::core
