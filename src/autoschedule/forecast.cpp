#include "autoschedule/forecast.h"

#include <ranges>

namespace tilewright::core {
namespace {

std::string why_at_root(const Problem& problem, const Workload& workload, int stage) {
    const Kernel& kernel = workload.at(stage);
    const auto hosts = [&](int reader) { return workload.at(reader).can_host; };
    if (problem.graph[stage].is_output()) return "is an output";
    if (const Stage& own = *problem.graph[stage].stage; own.is_time_level()) {
        if (!own.feedback) return "is the state before the first step";
        return own.is_state ? "ends a round of steps, which pass through the caches together"
                            : "ends a single step";
    }
    const auto is_repeated = [&](int reader) {
        return problem.settled[reader].step != problem.settled[stage].step;
    };
    if (std::ranges::any_of(std::views::keys(kernel.readers), is_repeated))
        return "is the same for every step, so it is computed once";
    if (problem.settled[stage].is_named) return "follows your directives";
    if (!kernel.can_be_fused) return "holds a partial result for each task";
    if (!std::ranges::all_of(std::views::keys(kernel.readers), hosts))
        return "is stored whole, for a reader that has updates or directives of its own";
    if (2 * kernel.bytes() < problem.machine.caches.back().capacity)
        return "is stored whole, since it fits the cache and is then computed once";
    return kernel.readers.size() > 1
               ? "is stored whole, since its readers run in different groups or need too much of it"
               : "is stored whole, since fusing it would cost more than the memory traffic";
}

std::string how_tiled(const Problem& problem, const Workload& workload, const Group& group,
                      const GroupModel& model) {
    const Kernel& root = workload.at(group.root());
    const Array& array = *problem.graph[group.root()].array;
    const auto slides = [&](int stage) { return model.role(stage).slides; };
    const auto members = std::span(group.stages).subspan(1);
    std::string text;
    if (const auto sliding = std::ranges::count_if(members, slides); sliding > 0) {
        text +=
            fmt::format(" Line buffers that slide along `{}` keep {} of its producers in cache.",
                        array.axes[*group.sweep_axis], sliding);
    }
    if (const auto others = std::ranges::count_if(members, std::not_fn(slides)); others > 0)
        text += fmt::format(" It computes {} of its producers for each tile or step.", others);
    if (!root.can_host) return text;
    if (root.along && group.tile[*root.along] < root.extents[*root.along] && group.sweep_axis) {
        text += fmt::format(" Rows are cut into bands of {}, for the caches or for more tasks.",
                            group.tile[*root.along]);
    }
    if (std::ranges::any_of(group.stages, [&](int stage) { return model.role(stage).jam > 1; }))
        text += " Neighbouring rows are computed together, to share their loads.";
    if (unrolls_channels(root, model.role(group.root()), group.tile))
        text += " Its channels are computed together, to share their work.";
    if (root.across) text += " It is transposed in blocks.";
    if (should_stream(root, problem.machine)) text += " It outgrows the caches, so it is streamed.";
    if (!group.parallel && problem.machine.cores > 1)
        text += " Threads would not repay waking them.";
    return text;
}

}  // namespace

GroupForecast forecast(const Problem& problem, const Workload& workload, const Group& group) {
    const Machine& machine = problem.machine;
    GroupModel model(workload, group.stages, machine);
    model.set_sweep(group.sweep_axis, group.step);
    const GroupCosts costs = model.costs(group);
    const double hertz = machine.gigahertz * 1e9;

    GroupForecast result;
    std::set<int> inlined;
    for (const int stage : group.stages) {
        result.stages.push_back(workload.at(stage).name);
        inlined.insert(workload.at(stage).inlined.begin(), workload.at(stage).inlined.end());
    }
    for (const int stage : inlined) result.inlined.push_back(problem.graph[stage].name());
    result.reason = fmt::format("`{}` {}.{}", result.stages.front(),
                                why_at_root(problem, workload, group.root()),
                                how_tiled(problem, workload, group, model));
    result.seconds = costs.cycles / hertz;
    result.compute_seconds = costs.needed_compute / machine.cores / hertz;
    // What the last cache holds from one run to the next need not cross.
    result.memory_seconds = std::min(costs.outer_bytes, costs.traffic_bytes.back()) /
                            (machine.caches.back().fill_rate * machine.cores * hertz);
    result.traffic_bytes = costs.traffic_bytes;
    result.recomputation = costs.recomputation;
    result.tasks = costs.tasks;
    result.balance = costs.balance;
    return result;
}

}  // namespace tilewright::core
