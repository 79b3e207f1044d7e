#include "autoschedule/variations.h"

#include <ranges>

namespace tilewright::core {
namespace {

/// An array below this share of the last cache costs little wherever it is.
constexpr double negligible_share = 0.25;

bool can_move_out(const GraphNode& node, const Settled& settled) {
    return node.is_output() && !node.updates.empty() && !settled.is_named &&
           find_all(node.stage->value, Op::Undef).empty();
}

Directive clone_for(const GraphNode& node, Symbol reader, NameSupply& names) {
    return {node.name(), Wrap{names.fresh(node.name().str() + "_clone"), {reader}, true}};
}

}  // namespace

Variation first_variation(const StageGraph& graph, const std::vector<Settled>& settled) {
    NameSupply names = names_unused_by(graph.program());
    Variation variation;
    for (const int id : graph.outputs()) {
        if (can_move_out(graph[id], settled[id]) && graph[id].is_pointwise())
            variation.copies.push_back(clone_for(graph[id], graph[id].name(), names));
    }
    return variation;
}

std::vector<int> arrays_to_vary(const Problem& problem, const Workload& workload,
                                const Grouping& grouping) {
    std::multimap<double, int, std::greater<>> by_size;
    for (const Group& group : grouping.groups) {
        for (const int id : group.stages) {
            const Kernel& kernel = workload.at(id);
            if ((kernel.can_be_fused || can_move_out(problem.graph[id], problem.settled[id])) &&
                (id == group.root() || !kernel.indivisible.empty()) &&
                kernel.bytes() > negligible_share * problem.machine.caches.back().capacity)
                by_size.emplace(kernel.bytes(), id);
        }
    }
    for (const auto& [id, kernel] : workload) {
        if (problem.graph[id].is_input() && kernel.wants_copy && !problem.settled[id].is_named)
            by_size.emplace(0, id);
    }
    const auto ids = std::views::values(by_size);
    return {ids.begin(), ids.end()};
}

std::vector<Variation> variations_on(const Problem& problem, const Workload& workload,
                                     const Variation& from, int node) {
    const GraphNode& array = problem.graph[node];
    if (from.overrides.inlines.contains(array.name())) return {};
    NameSupply names = names_unused_by(problem.graph.program());
    Variation changed = from;
    if (array.is_input() || workload.at(node).passes > 1) {
        changed.copies.push_back(
            array.is_output()
                ? clone_for(array, array.name(), names)
                : Directive{array.name(), Wrap{names.fresh(array.name().str() + "_copy")}});
        changed.overrides.inlines[std::get<Wrap>(changed.copies.back().action).name] = false;
        return {changed};
    }
    changed.overrides.inlines[array.name()] = true;
    // A clone reads past the wrappers of others, so it is made only where there are none.
    const auto is_clone = [](const Directive& copy) {
        return std::get<Wrap>(copy.action).is_clone;
    };
    const auto is_named = std::mem_fn(&Settled::is_named);
    if (array.consumers.size() < 2 || !std::ranges::all_of(from.copies, is_clone) ||
        std::ranges::any_of(problem.settled, is_named))
        return {changed};
    Variation cloned = from;
    cloned.copies.push_back(
        clone_for(array, problem.graph[std::ranges::min(array.consumers)].name(), names));
    return {changed, cloned};
}

}  // namespace tilewright::core
