#include "autoschedule/sweep_writer.h"

#include <cmath>
#include <utility>

namespace tilewright::core {
namespace {

/// Tasks are made until the cores would be busy for this share of the time.
constexpr double enough_balance = 0.95;
/// Cycles. A shorter task would not repay its call, and a longer one is worth sharing out, since
/// another program may hold a core up.
constexpr double shortest_sweep_task = 2000;
constexpr double longest_sweep_task = 1e6;

double balance_of(double tasks, int cores) {
    return tasks / cores / std::ceil(tasks / cores);
}

}  // namespace

SweepWriter::SweepWriter(const ContractionProblem& problem)
    : problem_(problem),
      sum_(problem.graph[problem.contraction.sum].name()),
      root_(problem.graph[problem.contraction.root].name(), 0, problem.root_loops(),
            plan_.directives) {
    const Contraction& contraction = problem.contraction;
    note_stored(problem.graph[contraction.root].name());
    if (contraction.root == contraction.sum) {
        const Symbol whole = std::exchange(sum_, problem.names.fresh(sum_.str() + "_sum"));
        root_.add(Wrap{sum_, {whole}, true});
    }
    root_.add(ComputeAt{});
    for (const int id : contraction.epilogue) inline_stage(problem.graph[id].name());
    for (const Factor& factor : contraction.factors) {
        for (const int id : factor.renamings) inline_stage(problem.graph[id].name());
    }
}

LoopWriter SweepWriter::loops_of(Symbol stage, int definition, std::map<int, Symbol> loops) {
    return {stage, definition, std::move(loops), plan_.directives};
}

std::vector<int> SweepWriter::pure_axes() const {
    const Contraction& contraction = problem_.contraction;
    std::vector<int> axes(contraction.root_dimensions.size());
    for (const auto& [axis, d] : contraction.root_dimensions) axes[d] = axis;
    const auto dense = std::ranges::find(axes, contraction.dense_axis);
    if (dense != axes.end()) std::rotate(axes.begin(), dense, dense + 1);
    return axes;
}

Symbol SweepWriter::order_loops(std::vector<Symbol> inner, std::vector<Counted> outer,
                                double cycles) {
    cycles_ = cycles;
    for (const Counted& one : outer) inner.push_back(one.loop);
    root_.add(Reorder{std::move(inner)});
    const int cores = problem_.machine.cores;
    Symbol task = outer.back().loop;
    double tasks = outer.back().count;
    for (outer.pop_back(); !outer.empty(); outer.pop_back()) {
        const Counted& next = outer.back();
        const bool wants_more =
            balance_of(tasks, cores) < enough_balance || cycles / tasks > longest_sweep_task;
        if (tasks > 1 && (!wants_more || cycles / tasks / next.count < shortest_sweep_task)) break;
        task = root_.fuse(next.loop, task);
        tasks *= next.count;
    }
    const Symbol innermost = outer.empty() ? task : outer.front().loop;
    if (cores == 1) return innermost;
    root_.add(Mark{LoopKind::parallel, task});
    plan_.forecast.tasks = tasks;
    plan_.forecast.balance = balance_of(tasks, cores);
    return innermost;
}

ContractionPlan SweepWriter::finish(std::string reason, double recomputation) && {
    const Contraction& contraction = problem_.contraction;
    const Machine& machine = problem_.machine;
    GroupForecast& forecast = plan_.forecast;
    const double all_hertz = machine.gigahertz * 1e9 * machine.cores;
    const double bytes = contraction.total_bytes();
    double moving = 0;
    for (const MemoryLevel& cache : machine.caches) {
        forecast.traffic_bytes.push_back(bytes > cache.capacity * machine.cores ? bytes : 0);
        moving = std::max(moving, forecast.traffic_bytes.back() / cache.fill_rate);
    }
    forecast.reason = std::move(reason);
    forecast.seconds = std::max(cycles_, moving) / all_hertz / forecast.balance;
    forecast.compute_seconds =
        std::min(cycles_, contraction.points() * contraction.terms() * contraction.element_bytes /
                              machine.multiply_add_bytes) /
        all_hertz;
    forecast.memory_seconds =
        forecast.traffic_bytes.back() / machine.caches.back().fill_rate / all_hertz;
    forecast.recomputation = recomputation;
    return std::move(plan_);
}

}  // namespace tilewright::core
