#pragma once

#include <map>
#include <set>

#include "autoschedule/sizes.h"
#include "machine/footprint.h"
#include "machine/machine.h"

namespace tilewright::core {

/// An input, or a stage that is stored, with all that is inlined into it.
struct Kernel {
    std::vector<double> extents;
    double element_bytes = 0;
    /// To compute and store one point.
    double cycles = 0;
    int lanes = 1;
    /// What one point reads, by the node read.
    std::map<int, Footprint> reads = {};
    /// How many loads one point of each reader makes from this kernel.
    std::map<int, int> readers = {};

    double points() const;
    double bytes() const { return points() * element_bytes; }
};

/// By node of the stage graph. Inlined and unused stages are absent.
using Workload = std::map<int, Kernel>;

/// Decides what to inline, from the output back: a stage is inlined if evaluating it at each read
/// is no more work than storing it once and loading it at each read.
Workload plan_workload(const StageGraph& graph, const Sizes& sizes, const Machine& machine);

/// Cycles to start and end one row of a kernel: its bounds, row pointers, borders and tail.
constexpr double row_cycles = 60;

}  // namespace tilewright::core
