#pragma once

#include <map>
#include <set>

#include "autoschedule/sizes.h"
#include "machine/footprint.h"
#include "machine/machine.h"

namespace tilewright::core {

constexpr int fewest_lanes = 4;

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
    std::map<int, double> readers = {};
    /// What directives call it. A stage whose updates are pure in every dimension is stored by way
    /// of a wrapper, into which it is inlined, so that it accumulates in registers.
    Symbol name = {};
    /// Whether it has a loop over a reduction for each point.
    bool accumulates = false;
    /// Whether it is scheduled on its own, by `add_update_directives`, and joins no group.
    bool stands_alone = false;
    bool can_stream = true;

    double points() const;
    double bytes() const { return points() * element_bytes; }
};

/// By node of the stage graph. Inlined and unused stages are absent.
using Workload = std::map<int, Kernel>;

/// Which way a stage that stands alone has its vectors.
struct VectorAxis {
    std::optional<int> dimension = 0;
    /// Whether that dimension was added to be one vector.
    bool has_lanes = false;
};

/// By the name of each stage that an `RFactor` adds.
using PartialResults = std::map<Symbol, VectorAxis>;

/// Decides what to inline, from the output back: a stage is inlined if evaluating it at each read
/// is no more work than storing it once and loading it at each read. `partial` results are
/// always stored.
Workload plan_workload(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                       const PartialResults& partial);

/// A supply that avoids every name in a program.
NameSupply names_unused_by(const Program& program);

/// Cycles to start and end one row of a kernel: its bounds, row pointers, borders and tail.
constexpr double row_cycles = 60;

}  // namespace tilewright::core
