#include "autoschedule/group.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "machine/traffic.h"

namespace tilewright::core {
namespace {

// Cycles.
/// To wake the thread pool and wait for it: a few microseconds.
constexpr double launch_cycles = 20000;
/// To claim a task, set up its buffers and get the hardware's prefetchers going.
constexpr double task_cycles = 1000;
/// To start each separate run of an array in memory: a few misses, until the prefetchers follow it.
constexpr double run_cycles = 800;
/// A short run costs only its lines, at the rate at which a core overlaps misses.
constexpr double line_cycles = 20;
/// The hardware follows about this many runs of an array from one step to the next.
constexpr double most_streams = 8;

/// Compute and the levels of memory overlap, but not perfectly. This share of the smaller ones adds
/// to the largest.
constexpr double exposed_share = 0.15;
/// The cores finish this share of a task apart on average, even when the tasks divide evenly.
constexpr double straggle = 0.5;
/// Smaller strips still fill the cores when the output is smaller than expected, so they win
/// unless they cost this much more.
constexpr double indifference = 1.02;

/// Bands of vectors are at least this long.
constexpr int shortest_row = 256;
/// Channels and the like are too short to sweep or cut.
constexpr double short_axis = 4;
/// The search tries this many of the longest axes.
constexpr size_t most_axes = 3;

class GroupModel {
public:
    GroupModel(const Workload& workload, const std::vector<int>& stages, const Machine& machine)
        : workload_(workload),
          machine_(machine),
          needs_(needs_of(workload, stages)),
          members_(stages.begin(), stages.end()) {}

    double cycles(const Group& group) const {
        const Kernel& root = workload_.at(group.root());
        std::vector<double> tile = root.extents;
        double tasks = 1;
        for (const auto& [axis, size] :
             {std::pair(group.sweep_axis, group.strip), {group.band_axis, group.band}}) {
            if (!axis) continue;
            const double parts = std::ceil(tile[*axis] / size);
            tile[*axis] /= parts;
            tasks *= parts;
        }
        const double task = task_cycles + tile_cycles(group, tile);
        if (!group.parallel) return tasks * task;
        return launch_cycles + ((std::ceil(tasks / machine_.cores) + straggle) * task);
    }

private:
    double tile_cycles(const Group& group, const std::vector<double>& tile) const {
        std::vector<double> step = tile;
        const double steps = group.sweep_axis ? std::exchange(step[*group.sweep_axis], 1) : 1;
        double compute = 0;
        double stalls = 0;
        std::vector<Sweep> sweeps;
        for (const auto& [id, footprint] : needs_) {
            const Kernel& kernel = workload_.at(id);
            const double window = held(group, id, step);
            double points = elements(footprint, tile, kernel.extents);
            const bool is_local = members_.contains(id) && id != group.root();
            if (is_local && !can_slide(footprint, group.sweep_axis)) {
                points = steps * elements(footprint, step, kernel.extents);
            }
            const double row =
                footprint.empty() ? 1 : extent(footprint[0], tile, kernel.extents[0]);
            if (members_.contains(id)) {
                const double produced = is_local && !footprint.empty()
                                            ? extent(footprint[0], step, kernel.extents[0])
                                            : row;
                compute += points * (kernel.cycles +
                                     ((row_cycles + (kernel.cycles * kernel.lanes)) / produced));
            }
            if (!is_local) {
                const bool is_followed =
                    window / run_length(kernel, footprint, step) <= most_streams;
                const double run = run_length(kernel, footprint, is_followed ? tile : step);
                const double lines = std::ceil(run * kernel.element_bytes / cache_line_bytes);
                stalls += std::min(run_cycles, lines * line_cycles) * points / run;
            }
            const bool fetches_first =
                members_.contains(id) && (is_local || !should_stream(kernel, machine_));
            sweeps.push_back({window * kernel.element_bytes, points * kernel.element_bytes,
                              is_local ? 0 : kernel.bytes(), fetches_first ? 2.0 : 1.0,
                              loads(kernel, tile) * kernel.element_bytes});
        }
        std::vector<double> parts = traffic_cycles(machine_, sweeps, steps);
        parts.push_back(compute);
        const double largest = std::ranges::max(parts);
        return stalls + largest +
               (exposed_share * (std::accumulate(parts.begin(), parts.end(), 0.0) - largest));
    }

    /// How many elements of an array the members load for one tile.
    double loads(const Kernel& kernel, const std::vector<double>& tile) const {
        double count = 0;
        for (const auto& [reader, per_point] : kernel.readers) {
            if (!members_.contains(reader)) continue;
            count += per_point * elements(needs_.at(reader), tile, workload_.at(reader).extents);
        }
        return count;
    }

    /// The elements of an array that are in use during one step.
    double held(const Group& group, int id, const std::vector<double>& step) const {
        Footprint window = needs_.at(id);
        const Kernel& kernel = workload_.at(id);
        const auto host = nested_host(workload_, group, needs_, id);
        if (const auto d = swept_dimension(window, group.sweep_axis); d && host) {
            window[*d] = workload_.at(*host).reads.at(id)[*d];
            window[*d].axis.reset();
        }
        return elements(window, step, kernel.extents);
    }

    /// A line buffer slides forwards, along one dimension that is not the vectors'.
    static bool can_slide(const Footprint& footprint, std::optional<int> sweep_axis) {
        const auto d = swept_dimension(footprint, sweep_axis);
        return !d || (*d > 0 && footprint[*d].scale > 0 &&
                      std::ranges::count(footprint, sweep_axis, &Reach::axis) == 1);
    }

    /// How many elements of a tile's footprint are next to each other in memory.
    static double run_length(const Kernel& kernel, const Footprint& footprint,
                             const std::vector<double>& tile) {
        double length = 1;
        for (size_t d = 0; d < footprint.size(); ++d) {
            const double part = extent(footprint[d], tile, kernel.extents[d]);
            length *= part;
            if (part + 1 < kernel.extents[d]) break;
        }
        return length;
    }

    const Workload& workload_;
    const Machine& machine_;
    Needs needs_;
    std::set<int> members_;
};

/// An axis and a size to cut it to, smallest first. The last choice is no cut at all.
using Cuts = std::vector<std::pair<std::optional<int>, int>>;

std::vector<int> long_axes(const Kernel& root) {
    std::vector<int> axes;
    for (int d = static_cast<int>(root.extents.size()) - 1; d > 0; --d) {
        if (root.extents[d] > short_axis) axes.push_back(d);
    }
    std::ranges::sort(axes, std::greater(), [&](int d) { return std::pair(root.extents[d], d); });
    axes.resize(std::min(axes.size(), most_axes));
    return axes;
}

void add_cuts(Cuts& cuts, int axis, int smallest, double limit) {
    for (int64_t size = smallest; size < std::min<double>(limit, 1 << 30); size *= 2) {
        cuts.emplace_back(axis, size);
    }
}

}  // namespace

Needs needs_of(const Workload& workload, const std::vector<int>& stages) {
    const int rank = static_cast<int>(workload.at(stages.front()).extents.size());
    Needs needs{{stages.front(), identity_footprint(rank)}};
    for (const int stage : stages) {
        for (const auto& [producer, read] : workload.at(stage).reads) {
            const Footprint footprint = compose(read, needs.at(stage));
            Footprint& all = needs.try_emplace(producer, footprint).first->second;
            all = hull(all, footprint);
        }
    }
    return needs;
}

std::optional<int> swept_dimension(const Footprint& footprint, std::optional<int> sweep_axis) {
    const auto found = std::ranges::find(footprint, sweep_axis, &Reach::axis);
    if (!sweep_axis || found == footprint.end()) return std::nullopt;
    return static_cast<int>(found - footprint.begin());
}

std::optional<int> nested_host(const Workload& workload, const Group& group, const Needs& needs,
                               int stage) {
    const auto& readers = workload.at(stage).readers;
    if (stage == group.root() || readers.size() != 1 || readers.begin()->first == group.root())
        return std::nullopt;
    const int host = readers.begin()->first;
    const auto has_rows = [&](int id) {
        return swept_dimension(needs.at(id), group.sweep_axis) > 0;
    };
    return has_rows(host) && has_rows(stage) ? std::optional(host) : std::nullopt;
}

bool should_stream(const Kernel& kernel, const Machine& machine) {
    return kernel.can_stream && kernel.lanes > 1 &&
           kernel.bytes() >= static_cast<double>(machine.streaming_bytes());
}

Group best_group(const Workload& workload, std::vector<int> stages, const Machine& machine) {
    const GroupModel model(workload, stages, machine);
    const Kernel& root = workload.at(stages.front());
    const std::vector<int> axes = long_axes(root);
    Cuts strips;
    Cuts bands{{std::nullopt, 1}};
    for (const int axis : axes) add_cuts(strips, axis, 1, 2 * root.extents[axis]);
    if (strips.empty()) strips.emplace_back(std::nullopt, 1);
    for (const int axis : axes) add_cuts(bands, axis, 2 * short_axis, root.extents[axis]);
    if (!root.extents.empty()) add_cuts(bands, 0, shortest_row, root.extents[0]);

    Group group{std::move(stages)};
    Group best = group;
    best.cycles = INFINITY;
    for (const auto& [band_axis, band] : bands) {
        for (const auto& [sweep_axis, strip] : strips) {
            if (band_axis && band_axis == sweep_axis) continue;
            group = {std::move(group.stages), sweep_axis, strip, band_axis, band};
            for (const bool parallel : {true, false}) {
                group.parallel = parallel && machine.cores > 1 && (sweep_axis || band_axis);
                group.cycles = model.cycles(group);
                if (group.cycles * indifference < best.cycles) best = group;
            }
        }
    }
    return best;
}

}  // namespace tilewright::core
