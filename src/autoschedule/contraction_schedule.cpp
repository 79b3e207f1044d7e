#include "autoschedule/contraction_schedule.h"

#include "autoschedule/contraction_directives.h"
#include "autoschedule/contraction_search.h"
#include "autoschedule/vector_product_schedule.h"
#include "autoschedule/window_schedule.h"

namespace tilewright::core {
namespace {

/// Fewer terms do not repay a register tile's loads and stores, nor less work its compilation.
constexpr double fewest_terms = 8;
constexpr double least_product_work = 4096;
/// With fewer, a sum takes less time than its trip to main memory and back.
constexpr double fewest_spilled_terms = 16;
/// A register tile of fewer sums leaves most of its lanes idle.
constexpr double fewest_tiled_sums = 32;

/// Whether it gains more from being computed in the tiles of its readers, as a filter bank does.
bool is_better_fused(const ContractionProblem& problem) {
    const Contraction& contraction = problem.contraction;
    return !problem.graph[contraction.root].is_output() &&
           contraction.terms() < fewest_spilled_terms &&
           contraction.root_bytes() >
               problem.machine.caches.back().capacity * problem.machine.cores;
}

/// Whether vectors are better laid along the reduction, as for the covariance of a few long rows.
bool is_few_dot_products(const Contraction& contraction) {
    const auto is_dense = [](const Factor& factor) { return factor.steps_densely(0); };
    return contraction.points() < fewest_tiled_sums && !contraction.keeps_order &&
           std::ranges::all_of(contraction.factors, is_dense);
}

std::string describe_blocking(const ContractionProblem& problem, const Blocking& blocking) {
    const Contraction& contraction = problem.contraction;
    const auto name = [&](int axis) {
        return problem.graph[contraction.sum].updates.front().axes[axis]->name;
    };
    std::string text =
        fmt::format("`{}` is a contraction. Registers hold {} sums along `{}` by {} along `{}`.",
                    problem.graph[contraction.sum].name(), blocking.lanes, name(blocking.along),
                    blocking.rows, name(blocking.across));
    std::vector<std::string> sides;
    for (int axis = contraction.reduced; axis < contraction.axes(); ++axis) {
        if (blocking.block[axis] > 1)
            sides.push_back(fmt::format("{} along `{}`", blocking.block[axis], name(axis)));
    }
    text += fmt::format(" Each task takes {}", fmt::join(sides, " by "));
    for (int axis = 0; axis < contraction.reduced; ++axis) {
        if (blocking.block[axis] < contraction.extents[axis]) {
            text += fmt::format(", in passes of {} along `{}` that fit the cache",
                                blocking.block[axis], name(axis));
        }
    }
    return text + ".";
}

ContractionPlan plan_blocking(const ContractionProblem& problem, const Blocking& blocking) {
    const Contraction& contraction = problem.contraction;
    const Machine& machine = problem.machine;
    const BlockingCost cost =
        price_blocking(contraction, machine,
                       classify_axes(contraction, blocking.along, blocking.across), blocking);
    ContractionPlan plan = write_blocking(problem, blocking);
    GroupForecast& forecast = plan.forecast;
    const double hertz = machine.gigahertz * 1e9;
    forecast.reason = describe_blocking(problem, blocking);
    forecast.seconds = cost.cycles / hertz;
    forecast.compute_seconds = contraction.points() * contraction.terms() *
                               contraction.element_bytes / machine.multiply_add_bytes /
                               terms_at_once(contraction, machine) / machine.cores / hertz;
    const double needed = contraction.total_bytes();
    for (const MemoryLevel& cache : machine.caches) {
        const bool fits = needed <= cache.capacity * machine.cores;
        forecast.traffic_bytes.push_back(fits ? 0 : cost.fetched_bytes + contraction.root_bytes());
    }
    forecast.memory_seconds = std::min(needed, forecast.traffic_bytes.back()) /
                              (machine.caches.back().fill_rate * machine.cores * hertz);
    forecast.recomputation = cost.recomputation;
    forecast.tasks = cost.tasks;
    forecast.balance = cost.balance;
    return plan;
}

}  // namespace

void ContractionPlan::inline_stage(Symbol stage) {
    if (std::ranges::count(forecast.inlined, stage) != 0) return;
    directives.push_back({stage, ComputeInline{}});
    forecast.inlined.push_back(stage);
}

std::map<int, Symbol> ContractionProblem::root_loops() const {
    std::map<int, Symbol> loops;
    for (const auto& [axis, d] : contraction.root_dimensions)
        loops[axis] = graph[contraction.root].array->axes[d];
    return loops;
}

std::map<int, Symbol> ContractionProblem::sum_loops() const {
    const std::vector<Expr>& axes = graph[contraction.sum].updates.front().axes;
    std::map<int, Symbol> loops;
    for (int axis = 0; axis < contraction.axes(); ++axis) loops[axis] = axes[axis]->name;
    return loops;
}

bool has_products(const std::vector<Contraction>& contractions) {
    for (const Contraction& contraction : contractions) {
        // A colour matrix is too short at every size of image.
        if (contraction.terms() < fewest_terms && contraction.has_static_terms()) continue;
        for (int along = contraction.reduced; along < contraction.axes(); ++along) {
            for (int across = contraction.reduced; across < along; ++across) {
                if (is_outer_product(contraction, along, across)) return true;
            }
        }
    }
    return false;
}

std::optional<ContractionPlan> schedule_contraction(const ContractionProblem& problem) {
    const Contraction& contraction = problem.contraction;
    if (contraction.terms() >= fewest_terms &&
        contraction.terms() * contraction.points() >= least_product_work &&
        !is_better_fused(problem) && !is_few_dot_products(contraction)) {
        const auto ranked = search_blockings(contraction, problem.machine, problem.rank > 0);
        if (!ranked.empty())
            return plan_blocking(problem, ranked[std::min(problem.rank, ranked.size() - 1)]);
    }
    if (problem.graph[contraction.sum].updates.size() > 1) return std::nullopt;
    auto window = schedule_window(problem);
    return window ? window : schedule_vector_product(problem);
}

}  // namespace tilewright::core
