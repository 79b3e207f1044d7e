#pragma once

#include <map>
#include <set>

#include "autoschedule/given.h"
#include "autoschedule/stage_work.h"
#include "machine/footprint.h"

namespace tilewright::core {

/// A row that fills fewer lanes is scalar, unless a whole vector has fewer too.
constexpr int fewest_lanes = 4;
/// A row this short has no borders to speak of: it is a table's, or a vector's.
constexpr double bare_row = 32;

/// An input, or a stage that is stored, with all that is inlined into it.
struct Kernel {
    /// What directives call it. A stage whose updates are pure in every dimension is mostly stored
    /// by way of a wrapper, into which it is inlined, so that it accumulates in registers.
    Symbol name;
    std::vector<double> extents;
    /// The dimensions in memory, innermost first.
    std::vector<int> order = {};
    /// Those of which any part takes computing all, as a scan's does.
    std::vector<int> indivisible = {};
    double element_bytes = 0;

    /// The dimension of its vectors.
    std::optional<int> along = {};
    int lanes = 1;
    /// Fewer, where unrolled copies share the registers.
    int unrolled_lanes = 1;
    /// A short dimension that is unrolled within each vector.
    std::optional<int> channels = {};
    /// The cycles for each point that this saves.
    double channel_saving = 0;
    /// A dimension that is unrolled too, so that reads along it are transposed in blocks.
    std::optional<int> across = {};
    /// The updates that unroll their first reduction axis for that reason.
    std::set<int> transposing_updates = {};

    /// To compute and store one point.
    double cycles = 0;
    /// By dimension: the part of that which neighbours share, if they are computed together.
    std::vector<double> shared = {};
    /// The size of its code.
    size_t nodes = 0;
    /// What one point reads, by the node read.
    std::map<int, Footprint> reads = {};
    /// Which of those each definition reads.
    std::map<int, std::set<int>> sources = {};
    /// How many loads one point of each reader makes from this kernel.
    std::map<int, double> readers = {};
    std::vector<int> inlined = {};

    /// How many definitions have loops of their own. With more than one, it hosts no other stage.
    int passes = 1;
    /// Whether it has a loop over a reduction for each point.
    bool accumulates = false;
    /// Whether it adds up the lanes of a partial result.
    bool merges_lanes = false;
    /// Whether an update runs along its rows, and so is scalar and waits for each step.
    bool scans_rows = false;
    /// Whether it clamps a coordinate along its rows.
    bool has_borders = false;
    bool can_stream = true;
    bool can_be_fused = true;
    bool can_host = true;
    /// Of an input: whether it is a table that would be faster to search as a stage.
    bool wants_copy = false;

    double points() const;
    double bytes() const { return points() * element_bytes; }
};

/// By node of the stage graph. Inlined and unused stages are absent.
using Workload = std::map<int, Kernel>;

/// Which way a partial result has its vectors.
struct VectorAxis {
    std::optional<int> dimension = 0;
    /// Whether that dimension was added to be one vector.
    bool has_lanes = false;
    /// Whether it has a dimension for threads to share.
    bool has_chunks = false;
};

/// By the name of each stage that an `RFactor` adds.
using PartialResults = std::map<Symbol, VectorAxis>;

/// What a search is about.
struct Problem {
    const StageGraph& graph;
    const Sizes& sizes;
    const Machine& machine;
    std::vector<StageWork> stages;
    std::vector<Settled> settled;
    const PartialResults& partial;
};

/// Choices that are made for the planner, which sees only a stage and its readers.
struct Overrides {
    /// By stage: whether to inline it, whatever that costs in arithmetic.
    std::map<Symbol, bool> inlines = {};
    /// Whether each stage keeps its natural layout, unless a scan runs along that.
    bool keeps_layouts = false;
};

/// Decides from the output back what to inline, and how to lay out and vectorise the rest. A stage
/// is inlined if evaluating it at each read is no more work than storing it once and loading it at
/// each read. Adds the reads that it has priced to `effort`.
Workload plan_workload(const Problem& problem, const Overrides& overrides, int64_t& effort);

/// A step of a scan waits for the one before it. This many rows side by side hide that wait.
constexpr int scanned_rows = 4;
/// The rows of a block that is transposed: a cache line's worth of floats.
constexpr int transposed_rows = 16;

/// Cycles to start and end one row of a kernel: its bounds, row pointers, borders and tail.
double row_cycles(double whole_row, bool has_borders);

}  // namespace tilewright::core
