#include "autoschedule/tile_search.h"

#include <cmath>

namespace tilewright::core {
namespace {

/// A schedule also serves other sizes. Its score takes this share of what it would lose to idle
/// cores if each long axis were `shrinking` times shorter.
constexpr double weight_of_smaller = 0.15;
constexpr double shrinking = 3.2;
/// A longer step makes more code, so it must gain this much.
constexpr double step_gain = 1.01;
/// Bands of vectors are at least this long.
constexpr int shortest_row = 32;
constexpr double narrow_band = 128;
/// The search tries this many of the longest axes as the sweep.
constexpr size_t most_sweeps = 2;
constexpr int most_rounds = 3;

class TileSearch {
public:
    TileSearch(const Workload& workload, std::vector<int> stages, const Machine& machine,
               const TileLimits& limits, int64_t& effort)
        : model_(workload, stages, machine),
          root_(workload.at(stages.front())),
          machine_(machine),
          limits_(limits),
          effort_(effort),
          group_{std::move(stages), root_.extents} {}

    Group run() && {
        Group best = group_;
        double least = INFINITY;
        for (const std::optional<int> axis : sweep_axes()) {
            group_.sweep_axis = axis;
            model_.set_sweep(axis, 1);
            const std::vector<int> lengths = steps();
            for (const std::vector<double>& start : starts()) {
                group_.tile = start;
                for (const int step : lengths) {
                    group_.step = step;
                    model_.set_sweep(axis, step);
                    const double found = descend();
                    if (found * (step > best.step ? step_gain : 1) >= least) continue;
                    least = found;
                    best = group_;
                }
            }
        }
        return best;
    }

private:
    bool can_cut(int d) const { return std::ranges::count(root_.indivisible, d) == 0; }

    std::vector<std::optional<int>> sweep_axes() const {
        std::vector<std::optional<int>> axes;
        for (int d = static_cast<int>(root_.extents.size()) - 1; d >= 0; --d) {
            if (d != root_.along && root_.extents[d] > short_axis && can_cut(d))
                axes.emplace_back(d);
        }
        std::ranges::sort(axes, std::greater(),
                          [&](auto d) { return std::pair(root_.extents[*d], *d); });
        axes.resize(std::clamp<size_t>(axes.size(), 1, most_sweeps));
        return axes;
    }

    /// No path of single changes leads from whole rows in strips to narrow bands that are not cut
    /// across, which members that cannot slide, or are very wide, need.
    std::vector<std::vector<double>> starts() const {
        std::vector<double> narrow = root_.extents;
        for (int d = 0; d < std::ssize(narrow); ++d) {
            if (can_cut(d) && d == root_.along) narrow[d] = std::min(narrow[d], narrow_band);
            if (can_cut(d) && d != root_.along && narrow[d] <= short_axis && d != root_.channels)
                narrow[d] = 1;
        }
        if (narrow == root_.extents || !model_.may_want_bands()) return {root_.extents};
        return {root_.extents, narrow};
    }

    std::vector<int> steps() const {
        std::vector<int> steps{1};
        if (model_.wants_short_steps()) steps.insert(steps.end(), {2, 4});
        if (model_.wants_long_steps()) steps.insert(steps.end(), {16, 32, 64});
        std::erase_if(steps, [&](int step) { return step > limits_.longest_step; });
        return steps;
    }

    std::vector<double> sizes(int d) const {
        const double whole = root_.extents[d];
        const bool is_row = d == root_.along;
        if (!can_cut(d) || (d == root_.channels && d == root_.order.front())) return {whole};
        if (d == root_.channels) return {whole, 1};
        double unit = is_row ? std::max(root_.lanes, shortest_row) : 1;
        if (d == root_.across) unit = transposed_rows;
        if (d == group_.sweep_axis) unit = std::max<double>(unit, group_.step);
        std::vector<double> sizes;
        // Equal parts leave no short tile at the expected size.
        for (double parts = 1; sizes.empty() || sizes.back() > unit; parts *= 2) {
            const double size = parts == 1 ? whole : std::ceil(whole / parts / unit) * unit;
            if (sizes.empty() || size < sizes.back()) sizes.push_back(size);
        }
        return sizes;
    }

    /// Sets whether the group is parallel, and its cycles.
    double score() {
        effort_ += std::ssize(model_);
        double tasks = 1;
        double fewer = 1;
        for (size_t d = 0; d < root_.extents.size(); ++d) {
            const double whole = root_.extents[d];
            const double shrunk = whole > short_axis ? whole / shrinking : whole;
            tasks *= std::ceil(whole / group_.tile[d]);
            fewer *= std::max(shrunk / group_.tile[d], 1.0);
        }
        group_.parallel = machine_.cores > 1 && tasks > 1;
        group_.cycles = model_.costs(group_).cycles;
        double penalty = 1;
        if (group_.parallel) {
            const double idle =
                std::max(machine_.cores / fewer, 1.0) + (machine_.cores / fewer / 4);
            penalty += weight_of_smaller * std::min(idle - 1, 1.0);
        }
        // What breaks a limit is still a schedule, for a root too small to keep it.
        if (tasks < limits_.fewest_tasks_per_core * machine_.cores)
            penalty *= limits_.fewest_tasks_per_core * machine_.cores / tasks;
        if (root_.along) {
            const double band = group_.tile[*root_.along] / root_.extents[*root_.along];
            penalty *= std::max(band / limits_.widest_band, 1.0);
        }
        return group_.cycles * penalty;
    }

    double descend() {
        std::vector<int> axes(root_.order.rbegin(), root_.order.rend());
        move_to_front(axes, group_.sweep_axis);
        double least = INFINITY;
        for (int round = 0; round < most_rounds; ++round) {
            const std::vector<double> before = group_.tile;
            for (const int d : axes) {
                double chosen = group_.tile[d];
                least = INFINITY;
                for (const double size : sizes(d)) {
                    group_.tile[d] = size;
                    const double found = score();
                    if (found > 2 * least) break;
                    if (found >= least) continue;
                    least = found;
                    chosen = size;
                }
                group_.tile[d] = chosen;
            }
            if (group_.tile == before) break;
        }
        return score();
    }

    GroupModel model_;
    const Kernel& root_;
    const Machine& machine_;
    const TileLimits& limits_;
    int64_t& effort_;
    Group group_;
};

}  // namespace

Group best_group(const Workload& workload, std::vector<int> stages, const Machine& machine,
                 const TileLimits& limits, int64_t& effort) {
    return TileSearch(workload, std::move(stages), machine, limits, effort).run();
}

}  // namespace tilewright::core
