#pragma once

#include "autoschedule/workload.h"

namespace tilewright::core {

/// A stage computed at the root, and the producers that are fused into its loops:
///
///   for each tile:                  one task
///     for each step of the sweep:   the members slide along with it, in line buffers
///       the other axes, then vectors
///
/// A member that does not move with the sweep is computed whole for each tile.
struct Group {
    /// The root first, and each member after all that read it.
    std::vector<int> stages;

    /// By axis of the root. An axis that is not cut has its whole extent.
    std::vector<double> tile = {};
    std::optional<int> sweep_axis = {};
    /// How far one step moves.
    int step = 1;
    bool parallel = false;

    /// The predicted time.
    double cycles = 0;

    int root() const { return stages.front(); }
};

/// The parts of a prediction, for the whole of a group.
struct GroupCosts {
    double cycles = 0;
    /// On one core, with nothing computed twice.
    double needed_compute = 0;
    double recomputation = 1;
    /// For each cache.
    std::vector<double> traffic_bytes;
    /// Of the arrays that outlive the group.
    double outer_bytes = 0;
    double tasks = 1;
    double balance = 1;
};

/// How a stage lives within its group's loops.
struct Role {
    /// What one point of the root needs of it.
    Footprint need;
    /// The dimension that moves with the sweep.
    std::optional<int> swept = {};
    /// Whether it keeps its rows from one step to the next.
    bool slides = false;
    /// The member in whose rows it is computed, rather than in the root's. A stage with one reader
    /// then holds only the rows that this reader needs at once, however long the chain is.
    std::optional<int> host = {};
    /// How many rows of `swept` each vector's iteration computes.
    int jam = 1;
};

/// Prices the ways to run one set of stages.
class GroupModel {
public:
    GroupModel(const Workload& workload, const std::vector<int>& stages, const Machine& machine);

    /// Makes the roles those of a sweep.
    void set_sweep(std::optional<int> axis, int step);
    const Role& role(int stage) const { return arrays_[positions_.at(stage)].role; }

    /// `group` has the present sweep.
    GroupCosts costs(const Group& group) const;
    /// How many arrays each prediction looks at.
    size_t size() const { return arrays_.size(); }

    /// Whether some member needs a step of whole blocks or vectors, or gains from a few rows.
    bool wants_long_steps() const;
    bool wants_short_steps() const;
    /// Whether what one step holds takes much of the second cache where rows are whole.
    bool may_want_bands() const;

private:
    struct Part {
        int id = 0;
        const Kernel* kernel = nullptr;
        Role role = {};
        bool is_member = false;
        /// What its readers need, which may be less than it computes.
        Footprint read = {};
        /// Whether it is read only before the sweep starts.
        bool is_passed_over = false;
        /// Its footprint while one step runs.
        Footprint window = {};
        /// The members that read it, by position, and their loads for each point.
        std::vector<std::pair<size_t, double>> readers = {};
    };

    int jam_of(const Part& part, double rows) const;
    double compute_cycles(const Part& part, std::span<const double> span, double points) const;

    const Machine& machine_;
    /// The members in order, and then what they read.
    std::vector<Part> arrays_;
    std::map<int, size_t> positions_;
    /// Whether the pipeline is short enough for its code to be unrolled.
    bool may_jam_;
};

inline void move_to_front(std::vector<int>& axes, std::optional<int> axis) {
    if (axis && std::erase(axes, *axis) > 0) axes.insert(axes.begin(), *axis);
}

/// Whether a tile of the root needs all of a member's channels, which can then be unrolled.
bool unrolls_channels(const Kernel& kernel, const Role& role, std::span<const double> tile);

/// Whether a stage's stores should bypass the caches, were it `growth` times as large.
bool should_stream(const Kernel& kernel, const Machine& machine, double growth = 1);

}  // namespace tilewright::core
