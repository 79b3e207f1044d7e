#include "autoschedule/group.h"

#include <array>
#include <cmath>
#include <numeric>

#include "machine/traffic.h"

namespace tilewright::core {
namespace {

// Cycles.
/// To hand a loop to workers that are still spinning and wait for them, measured as up to one
/// microsecond, and as much again for the data that then moves between cores.
constexpr double launch_cycles = 6000;
/// To claim a task and get the hardware's prefetchers going, and to set up each of its buffers.
constexpr double task_cycles = 800;
constexpr double buffer_cycles = 100;
/// To find whether a line buffer has the rows that a step needs.
constexpr double window_cycles = 15;
/// What a lone row of a scalar scan waits at each step, beyond its work.
constexpr double scan_wait = 2.5;
/// To start each separate run of an array in memory: a few misses, until the prefetchers follow it.
constexpr double run_cycles = 800;
/// A short run costs only its lines, at the rate at which a core overlaps misses.
constexpr double line_cycles = 20;
/// Runs that come from a cache stall for this share of those times.
constexpr double cached_stall = 0.25;
/// They do if their array takes less than this share of the last cache.
constexpr double cached_share = 0.5;
/// The hardware follows about this many runs of an array from one step to the next.
constexpr double most_streams = 16;

/// Loads, arithmetic and stores use different ports, and take this share of the sum of their times.
constexpr double port_overlap = 0.7;
/// The levels of memory overlap each other, and compute overlaps them, but not perfectly. These
/// shares of the smaller times add to the largest.
constexpr double exposed_traffic = 0.5;
constexpr double exposed_share = 0.3;
/// A reader with this many loads for each point finds those of its last step again.
constexpr double dense_reads = 16;
/// The cores finish this share of a task apart on average, even when the tasks divide evenly.
constexpr double straggle = 0.25;

/// Narrow bands are tried once a step of whole rows holds this share of the second cache.
constexpr double whole_rows_share = 0.25;

/// Rows are jammed if their neighbours share this much of their work.
constexpr double worthwhile_sharing = 0.15;
/// A stage with no line buffers, which would have to be taller, needs less reason.
constexpr double lone_sharing = 0.05;
constexpr int most_jammed_rows = 4;
/// Jamming makes code several times longer, so it stops at these many nodes and kernels.
constexpr size_t most_jammed_nodes = 400;
constexpr size_t most_jammed_kernels = 80;

std::optional<int> swept_dimension(const Footprint& footprint, std::optional<int> sweep_axis) {
    const auto found = std::ranges::find(footprint, sweep_axis, &Reach::axis);
    if (!sweep_axis || found == footprint.end()) return std::nullopt;
    return static_cast<int>(found - footprint.begin());
}

/// How many elements of a tile's footprint are next to each other in memory.
double run_length(const Kernel& kernel, const Footprint& footprint, std::span<const double> tile) {
    double length = 1;
    for (const int d : kernel.order) {
        const double part = extent(footprint[d], tile, kernel.extents[d]);
        length *= part;
        if (part + 1 < kernel.extents[d]) break;
    }
    return length;
}

double overlapped(std::span<const double> times, double exposed) {
    const double largest = std::ranges::max(times);
    return largest + (exposed * (std::accumulate(times.begin(), times.end(), 0.0) - largest));
}

double jammed_cycles(const Kernel& kernel, const Role& role) {
    return kernel.cycles - (role.jam > 1 ? kernel.shared[*role.swept] * (1 - (1.0 / role.jam)) : 0);
}

}  // namespace

GroupModel::GroupModel(const Workload& workload, const std::vector<int>& stages,
                       const Machine& machine)
    : machine_(machine), may_jam_(workload.size() <= most_jammed_kernels) {
    const auto add = [&](int id) {
        const auto [known, is_new] = positions_.try_emplace(id, arrays_.size());
        if (is_new) arrays_.push_back({id, &workload.at(id)});
        return known->second;
    };
    for (const int stage : stages) arrays_[add(stage)].is_member = true;
    arrays_[0].role.need = identity_footprint(static_cast<int>(arrays_[0].kernel->extents.size()));
    for (size_t at = 0; at < stages.size(); ++at) {
        const Kernel& kernel = *arrays_[at].kernel;
        arrays_[at].read = arrays_[at].role.need;
        for (const int d : kernel.indivisible) arrays_[at].role.need[d] = Reach::anywhere();
        for (const auto& [producer, read] : kernel.reads) {
            const Footprint footprint = compose(read, arrays_[at].role.need);
            Part& source = arrays_[add(producer)];
            source.role.need =
                source.readers.empty() ? footprint : hull(source.role.need, footprint);
            source.readers.emplace_back(at, source.kernel->readers.at(stages[at]));
        }
    }
}

void GroupModel::set_sweep(std::optional<int> axis, int step) {
    for (Part& part : arrays_) {
        Role& role = part.role;
        role.swept = swept_dimension(role.need, axis);
        // A line buffer slides forwards, along one dimension that is not the vectors'.
        role.slides = role.swept && role.swept != part.kernel->along &&
                      role.need[*role.swept].scale > 0 &&
                      std::ranges::count(role.need, axis, &Reach::axis) == 1;
        role.jam =
            role.slides && part.is_member ? jam_of(part, step * role.need[*role.swept].scale) : 1;
        role.host.reset();
        part.window = part.is_member ? part.read : role.need;
        const auto is_swept = [&](const auto& reader) {
            return arrays_[reader.first].role.swept.has_value();
        };
        part.is_passed_over =
            axis && !part.readers.empty() && std::ranges::none_of(part.readers, is_swept);
        if (!part.is_member || !role.slides || part.readers.size() != 1) continue;
        const size_t at = part.readers.front().first;
        const Part& reader = arrays_[at];
        if (at == 0 || !reader.role.slides || reader.kernel->passes > 1 || reader.kernel->across ||
            part.kernel->across)
            continue;
        role.host = reader.id;
        Reach& rows = part.window[*role.swept] = reader.kernel->reads.at(part.id)[*role.swept];
        rows.hi += std::abs(rows.scale) * (reader.role.jam - 1);
        rows.axis.reset();
        role.jam = jam_of(part, reader.role.jam * rows.scale);
    }
}

int GroupModel::jam_of(const Part& part, double rows) const {
    const Kernel& kernel = *part.kernel;
    const bool is_alone = arrays_.size() == 1 || !arrays_[1].is_member;
    const double copies = kernel.channels ? kernel.extents[*kernel.channels] : 1;
    if (!may_jam_ || kernel.lanes == 1 || kernel.across || kernel.passes > 1 ||
        kernel.shared[*part.role.swept] <
            (is_alone ? lone_sharing : worthwhile_sharing) * kernel.cycles)
        return 1;
    // Four rows of a 3-D stencil, with all their neighbours, would spill 16 registers.
    const bool is_crowded = kernel.shared.size() > 2 && kernel.shared[1] > 0 &&
                            kernel.shared[2] > 0 && machine_.vector_registers <= 16;
    int jam = 1;
    while (2 * jam <= std::min<double>(rows, is_crowded ? 2 : most_jammed_rows) &&
           static_cast<double>(kernel.nodes) * copies * 2 * jam <= most_jammed_nodes)
        jam *= 2;
    return jam;
}

bool GroupModel::wants_long_steps() const {
    return std::ranges::any_of(arrays_, [](const Part& part) {
        return part.is_member && part.role.swept &&
               (part.role.swept == part.kernel->across || part.role.swept == part.kernel->along);
    });
}

bool GroupModel::may_want_bands() const {
    std::vector<double> step = arrays_.front().kernel->extents;
    if (const auto swept = arrays_.front().role.swept) step[*swept] = 1;
    double bytes = 0;
    for (const Part& part : arrays_)
        bytes +=
            elements(part.role.slides ? part.window : part.role.need, step, part.kernel->extents) *
            part.kernel->element_bytes;
    return bytes > whole_rows_share * machine_.second_cache_bytes();
}

bool GroupModel::wants_short_steps() const {
    return std::ranges::any_of(arrays_, [&](const Part& part) {
        return part.is_member && part.role.slides &&
               (part.kernel->scans_rows || jam_of(part, most_jammed_rows) > 1);
    });
}

/// `span` is the part of the root for which it is computed at one time.
double GroupModel::compute_cycles(const Part& part, std::span<const double> span,
                                  double points) const {
    const Kernel& kernel = *part.kernel;
    const Role& role = part.role;
    const bool has_channels = unrolls_channels(kernel, role, span);
    double each =
        port_overlap * (jammed_cycles(kernel, role) + (has_channels ? 0 : kernel.channel_saving));
    if (kernel.across &&
        extent(role.need[*kernel.across], span, kernel.extents[*kernel.across]) < transposed_rows)
        each += gathered_load;
    if (!kernel.along) return points * each;
    const double whole = kernel.extents[*kernel.along];
    const double row = extent(role.need[*kernel.along], span, whole);
    if (kernel.scans_rows && elements(role.need, span, kernel.extents) < scanned_rows * row)
        each += scan_wait;
    const bool is_scalar = row < kernel.lanes && !kernel.merges_lanes;
    const double computed =
        is_scalar ? row * scalar_penalty(machine_)
                  : std::ceil(row / kernel.lanes) * std::min<double>(kernel.lanes, row);
    const double together = role.jam * (has_channels ? kernel.extents[*kernel.channels] : 1) *
                            (kernel.across ? transposed_rows : 1);
    return points / row *
           ((computed * each) + (row_cycles(whole, kernel.has_borders) * kernel.passes / together));
}

GroupCosts GroupModel::costs(const Group& group) const {
    GroupCosts costs;
    const Kernel& root = *arrays_.front().kernel;
    std::vector<double> tile = root.extents;
    double longest = 1;
    for (size_t d = 0; d < tile.size(); ++d) {
        const double parts = std::ceil(tile[d] / group.tile[d]);
        longest *= std::min(group.tile[d], tile[d]) * parts / tile[d];
        tile[d] /= parts;
        costs.tasks *= parts;
    }
    std::vector<double> step = tile;
    double steps = 1;
    if (group.sweep_axis) {
        step[*group.sweep_axis] = std::min<double>(group.step, tile[*group.sweep_axis]);
        steps = tile[*group.sweep_axis] / step[*group.sweep_axis];
    }

    double compute = 0;
    double stalls = 0;
    double done = 0;
    double needed = 0;
    std::vector<double> computed;
    std::vector<Sweep> sweeps;
    computed.reserve(arrays_.size());
    sweeps.reserve(arrays_.size());
    for (const Part& part : arrays_) {
        const Kernel& kernel = *part.kernel;
        const Role& role = part.role;
        const bool is_local = part.is_member && !sweeps.empty();
        double window = part.is_passed_over ? 0 : elements(part.window, step, kernel.extents);
        const double points = is_local && role.swept && !role.slides
                                  ? steps * elements(role.need, step, kernel.extents)
                                  : elements(role.need, tile, kernel.extents);
        double loads = 0;
        bool is_dense = false;
        for (const auto& [reader, each] : part.readers) {
            loads += each * computed[reader];
            is_dense |= each >= dense_reads;
        }
        // The hull of many scattered reads is far larger than what they touch.
        if (!(is_local && role.slides) && is_dense) window = std::min(window, loads / steps);
        computed.push_back(points);
        if (part.is_member) {
            compute += compute_cycles(part, role.swept ? step : tile, points);
            done += points * kernel.cycles;
            needed += kernel.points() * kernel.cycles;
            costs.needed_compute += kernel.points() * port_overlap * jammed_cycles(kernel, role);
        }
        if (is_local) {
            compute += buffer_cycles + (role.swept ? steps * window_cycles : 0);
        } else {
            const bool is_followed = window / run_length(kernel, role.need, step) <= most_streams;
            const double run = run_length(kernel, role.need, is_followed ? tile : step);
            const double lines = std::ceil(run * kernel.element_bytes / cache_line_bytes);
            const bool is_cached =
                kernel.bytes() < cached_share * static_cast<double>(machine_.streaming_bytes());
            stalls += std::min(run_cycles, lines * line_cycles) * points / run *
                      (is_cached ? cached_stall : 1);
            costs.outer_bytes += kernel.bytes();
        }
        const bool fetches_first = part.is_member && (is_local || !should_stream(kernel, machine_));
        // Each update that covers a stage reads and writes it again.
        const double passes = fetches_first ? 2.0 * std::max(kernel.passes - 1, 1) : 1.0;
        sweeps.push_back({window * kernel.element_bytes, points * kernel.element_bytes,
                          is_local ? 0 : kernel.bytes(), passes, loads * kernel.element_bytes,
                          is_local && !role.slides
                              ? elements(role.need, step, kernel.extents) * kernel.element_bytes
                              : 0});
    }

    std::vector<double> parts;
    parts.reserve(machine_.caches.size());
    costs.traffic_bytes.reserve(machine_.caches.size());
    for (const Traffic& level : traffic_of(machine_, sweeps, steps)) {
        costs.traffic_bytes.push_back(costs.tasks * level.bytes);
        parts.push_back(level.cycles);
    }
    const double traffic = overlapped(parts, exposed_traffic);
    const double task =
        task_cycles + stalls + overlapped(std::array{compute, traffic}, exposed_share);
    if (needed > 0) costs.recomputation = std::max(costs.tasks * done / needed, 1.0);
    const double rounds = std::max(std::ceil(costs.tasks / machine_.cores), longest) + straggle;
    costs.cycles =
        group.parallel ? (launch_cycles * root.passes) + (rounds * task) : costs.tasks * task;
    costs.balance = (group.parallel ? costs.tasks / (rounds - straggle) : 1) / machine_.cores;
    if (!group.parallel) costs.tasks = 1;
    return costs;
}

bool unrolls_channels(const Kernel& kernel, const Role& role, std::span<const double> tile) {
    if (!kernel.channels) return false;
    const double whole = kernel.extents[*kernel.channels];
    return extent(role.need[*kernel.channels], tile, whole) == whole;
}

bool should_stream(const Kernel& kernel, const Machine& machine, double growth) {
    return kernel.can_stream && kernel.lanes > 1 && kernel.order.front() == kernel.along &&
           growth * kernel.bytes() >= static_cast<double>(machine.streaming_bytes());
}

}  // namespace tilewright::core
