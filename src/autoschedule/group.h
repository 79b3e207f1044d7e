#pragma once

#include "autoschedule/workload.h"

namespace tilewright::core {

/// A stage computed at the root, and the producers that are fused into its loops:
///
///   for each band:                      optional, along `band_axis`
///     for each strip:                   along `sweep_axis`; a band of a strip is one task
///       for each step of the strip:     the members slide along with it, in line buffers
///         the other axes, then vectors
///
/// Without a sweep, the members are computed whole for each band.
struct Group {
    /// The root first, and each member after all that read it.
    std::vector<int> stages;

    std::optional<int> sweep_axis = {};
    int strip = 1;
    std::optional<int> band_axis = {};
    int band = 1;
    bool parallel = false;

    /// The predicted time.
    double cycles = 0;

    int root() const { return stages.front(); }
};

/// For the stages of a group and all that they read: what one point of the root needs of each.
using Needs = std::map<int, Footprint>;

Needs needs_of(const Workload& workload, const std::vector<int>& stages);

/// The dimension of a footprint that moves with the sweep.
std::optional<int> swept_dimension(const Footprint& footprint, std::optional<int> sweep_axis);

/// The member in whose rows `stage` is computed, rather than in the root's. A stage with one reader
/// then holds only the rows that this reader needs at once, however long the chain is.
std::optional<int> nested_host(const Workload& workload, const Group& group, const Needs& needs,
                               int stage);

/// Whether a stage's stores should bypass the caches.
bool should_stream(const Kernel& kernel, const Machine& machine);

/// The fastest loops for these stages that the model finds.
Group best_group(const Workload& workload, std::vector<int> stages, const Machine& machine);

}  // namespace tilewright::core
