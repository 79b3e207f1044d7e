#include "autoschedule/autoschedule.h"

#include <numeric>

#include "autoschedule/factoring.h"
#include "autoschedule/group_directives.h"
#include "autoschedule/update_directives.h"
#include "schedule/added_stages.h"

namespace tilewright::core {
namespace {

/// Each candidate is priced afresh, so this keeps the search linear in the number of stages.
constexpr size_t largest_group = 32;

/// Goes from the output back, and fuses each stage into the group of its readers if they share one.
/// Unless `always`, it does so only where that is faster than computing the stage at the root.
std::vector<Group> form_groups(const StageGraph& graph, const Workload& workload,
                               const Machine& machine, bool always) {
    std::vector<Group> groups;
    std::map<int, size_t> group_of;
    for (auto entry = workload.rbegin(); entry != workload.rend(); ++entry) {
        const auto& [stage, kernel] = *entry;
        if (graph[stage].is_input()) break;
        if (kernel.stands_alone) continue;
        std::set<size_t> homes;
        bool can_join = !graph[stage].is_output();
        for (const auto& [reader, loads] : kernel.readers) {
            can_join &= group_of.contains(reader);
            if (can_join) homes.insert(group_of.at(reader));
        }
        Group alone = best_group(workload, {stage}, machine);
        if (can_join && homes.size() == 1 && groups[*homes.begin()].stages.size() < largest_group) {
            Group& home = groups[*homes.begin()];
            std::vector<int> stages = home.stages;
            stages.push_back(stage);
            Group fused = best_group(workload, std::move(stages), machine);
            if (always || fused.cycles < home.cycles + alone.cycles) {
                home = std::move(fused);
                group_of[stage] = *homes.begin();
                continue;
            }
        }
        group_of[stage] = groups.size();
        groups.push_back(std::move(alone));
    }
    return groups;
}

double total_cycles(const std::vector<Group>& groups) {
    return std::transform_reduce(groups.begin(), groups.end(), 0.0, std::plus(),
                                 std::mem_fn(&Group::cycles));
}

/// `graph` has the stages that `factoring` adds.
Directives schedule_stages(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                           const Factoring& factoring) {
    const Workload workload = plan_workload(graph, sizes, machine, factoring.partial_results);
    Directives directives = factoring.directives;
    for (const auto& [id, kernel] : workload) {
        const Symbol name = graph[id].name();
        if (kernel.name != name) directives.push_back({name, Wrap{kernel.name}});
        if (!kernel.stands_alone) continue;
        const auto partial = factoring.partial_results.find(name);
        add_update_directives(
            graph, id, kernel,
            partial == factoring.partial_results.end() ? VectorAxis() : partial->second, sizes,
            machine, directives);
    }
    // Leaving one stage at the root forces there all that it shares with its readers, which a
    // greedy step cannot foresee. So fusing everything is tried too.
    const std::vector<Group> greedy = form_groups(graph, workload, machine, false);
    const std::vector<Group> fused = form_groups(graph, workload, machine, true);
    for (const Group& group : total_cycles(fused) < total_cycles(greedy) ? fused : greedy) {
        add_directives(graph, workload, group, machine, directives);
    }
    return directives;
}

}  // namespace

Directives autoschedule(const StageGraph& graph, const Sizes& sizes, const Machine& machine) {
    const Factoring factoring = factor_reductions(graph, sizes, machine);
    if (factoring.directives.empty()) return schedule_stages(graph, sizes, machine, factoring);
    const ScheduledProgram factored = add_stages(graph.program(), factoring.directives);
    return schedule_stages(StageGraph(factored.program), sizes, machine, factoring);
}

}  // namespace tilewright::core
