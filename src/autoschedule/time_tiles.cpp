#include "autoschedule/time_tiles.h"

#include <cmath>

#include "ir/simplify.h"
#include "program/iteration.h"
#include "schedule/added_stages.h"

namespace tilewright::core {
namespace {

/// The steps in a round that are tried, in turn.
constexpr int round_lengths[] = {2, 3, 4, 5, 6, 8, 12, 16};
/// Rounds must gain this much over single steps. Of those this close to each other, the longer
/// wins.
constexpr double round_gain = 1.02;
/// The search stops after this many lengths in a row have gained nothing.
constexpr int most_fruitless_rounds = 2;
/// The time to compile grows with the stages of a round.
constexpr size_t most_stages_in_a_round = 64;
/// Without an estimate, the schedule serves any number of steps, and is priced for this many.
constexpr double usual_steps = 64;

/// By the last stage of a step: how many times it runs, where its own count is not to be believed.
using StepCounts = std::map<Symbol, double>;

double expected_steps(const Stage& step, const Sizes& sizes) {
    const Expr count = simplify(substitution(sizes.values)(step.feedback->count));
    return std::max(static_cast<double>(as_int(count).value_or(1)), 0.0);
}

/// Whether the number of steps is a constant, or follows from shapes and estimates.
bool is_foreseen(const Program& program, const Stage& step) {
    return std::ranges::all_of(program.parameters, [&](const Parameter& parameter) {
        return parameter.estimate || !uses(step.feedback->count, parameter.name);
    });
}

/// How many times each group of a plan runs. `program` has the stages that the plan adds.
std::vector<double> runs_of_groups(const Plan& plan, const Program& program, const Sizes& sizes,
                                   const StepCounts& counts = {}) {
    const StageGraph graph(program);
    const Steps steps(graph);
    std::vector<double> runs;
    runs.reserve(plan.groups.size());
    for (const GroupForecast& group : plan.groups) {
        double times = 1;
        for (std::optional<int> step = steps.repeating(graph.id(group.stages.front())); step;
             step = steps.around(*step)) {
            const auto known = counts.find(graph[*step].name());
            times *=
                known != counts.end() ? known->second : expected_steps(*graph[*step].stage, sizes);
        }
        runs.push_back(times);
    }
    return runs;
}

class RoundChooser {
public:
    RoundChooser(const Program& program, const Sizes& sizes, const Stage& step,
                 const std::function<Plan(const Directives&)>& search)
        : program_(program), sizes_(sizes), step_(step), search_(search) {}

    int best_length(const Directives& given, size_t stages) const {
        int best = 1;
        double least = seconds(given, 1);
        int fruitless = 0;
        for (const int length : round_lengths) {
            if (stages * length > most_stages_in_a_round || fruitless == most_fruitless_rounds)
                break;
            const double found = seconds(given, length);
            ++fruitless;
            // The model overrates how much of memory's time hides behind arithmetic.
            if (best > 1 && found <= least * round_gain) best = length;
            if (found * round_gain >= least) continue;
            best = length;
            least = found;
            fruitless = 0;
        }
        return best;
    }

private:
    /// Of just the stages that the iteration repeats.
    double seconds(Directives given, int length) const {
        given.push_back({step_.name, TileTime{length}});
        const Plan plan = search_(given);
        const Program tiled = add_stages(program_, plan.directives).program;
        const Symbol round =
            std::ranges::find(tiled.stages, step_.name, &Stage::name)->feedback->state;
        const bool is_known = is_foreseen(program_, step_);
        const double all = is_known ? expected_steps(step_, sizes_) : usual_steps;
        const double left = is_known ? std::fmod(all, length) : (length - 1) / 2.0;
        StepCounts counts;
        for (const Stage& other : tiled.stages) {
            if (other.feedback) counts[other.name] = 1;
        }
        const auto total = [&](double rounds, double singles) {
            counts[round] = rounds;
            counts[step_.name] = length == 1 ? rounds : singles;
            const std::vector<double> runs = runs_of_groups(plan, tiled, sizes_, counts);
            double sum = 0;
            for (size_t i = 0; i < runs.size(); ++i) sum += runs[i] * plan.groups[i].seconds;
            return sum;
        };
        return total((all - left) / length, left) - total(0, 0);
    }

    const Program& program_;
    const Sizes& sizes_;
    const Stage& step_;
    const std::function<Plan(const Directives&)>& search_;
};

/// Whether both levels of a step stay in the cores' own caches as it is.
bool is_cached(const StageGraph& graph, int step, const Sizes& sizes, const Machine& machine) {
    double bytes = 0;
    for (const Type type : graph[step].stage->types()) bytes += 2 * type.bytes();
    const std::vector<std::vector<double>> extents = expected_extents(graph, sizes);
    for (const double extent : extents[step]) bytes *= extent;
    return bytes <= machine.second_cache_bytes() * machine.cores;
}

}  // namespace

Directives choose_time_tiles(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                             Directives given,
                             const std::function<Plan(const Directives&)>& search) {
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        const Stage& step = *graph[id].stage;
        if (!step.feedback) continue;
        const std::set<Symbol> stages = repeated_stages(graph.program(), step);
        const auto is_directed = [&](const Directive& one) { return stages.contains(one.stage); };
        // A part of such a stage takes computing all of it.
        const auto is_indivisible = [&](Symbol name) {
            const GraphNode& node = graph[graph.id(name)];
            return !node.is_pointwise() || (name != step.name && node.is_time_level());
        };
        if (std::ranges::any_of(given, is_directed) ||
            std::ranges::any_of(stages, is_indivisible) || is_cached(graph, id, sizes, machine))
            continue;
        const int length =
            RoundChooser(graph.program(), sizes, step, search).best_length(given, stages.size());
        if (length > 1) given.push_back({step.name, TileTime{length}});
    }
    return given;
}

void count_repeats(Plan& plan, const Program& program, const Sizes& sizes) {
    if (std::ranges::none_of(program.stages, &Stage::is_time_level)) return;
    const std::vector<double> runs =
        runs_of_groups(plan, add_stages(program, plan.directives).program, sizes);
    plan.seconds = 0;
    for (size_t i = 0; i < runs.size(); ++i) {
        GroupForecast& group = plan.groups[i];
        for (double* time : {&group.seconds, &group.compute_seconds, &group.memory_seconds})
            *time *= runs[i];
        for (double& bytes : group.traffic_bytes) bytes *= runs[i];
        if (runs[i] != 1) group.reason += fmt::format(" It runs {:.0f} times.", runs[i]);
        plan.seconds += group.seconds;
    }
}

}  // namespace tilewright::core
