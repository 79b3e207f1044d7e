// Where a program's time goes, and why. docs/explain.md says how to read it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "autoschedule/plan.h"
#include "machine/machine.h"
#include "program/program.h"

namespace tilewright::core {

/// What the user has said of a call. A list may be empty, and the rest is made up.
struct KnownArguments {
    /// Null for an input that is to be random data.
    std::vector<const tw_buffer*> inputs = {};
    std::vector<std::optional<Scalar>> parameters = {};
    /// The coordinates of each output stage. The results go into memory of our own.
    std::vector<std::optional<std::vector<Estimate>>> outputs = {};
};

struct ExplainOptions {
    /// For any but this computer, nothing is run.
    std::optional<Machine> machine = {};
    /// Whether the autoscheduler fills in what the directives leave open. It always does if there
    /// are none.
    bool fills_in = false;
    KnownArguments known = {};
    /// Whether to work out `Explanation::details`.
    bool has_details = false;
};

/// Something in the generated code that is likely to cost time.
struct SpeedWarning {
    /// "gather", "scatter", "scalar", "spill" or "idle".
    std::string kind;
    std::string stage;
    SourceLocation where;
    std::string cause;
    std::string way_out;
};

/// What a `pad` or a `skew` came to, or a `pack` with its `hoist`.
struct ExplainedStaging {
    /// "f.update(0)".
    std::string definition;
    /// What is packed. Empty for a `pad` or a `skew`.
    Symbol array;
    std::string text;
    /// Of one packed copy, unless that depends on data.
    std::optional<int64_t> bytes;
    /// Whether the copy lasts from call to call.
    bool is_kept = false;
    bool is_skew = false;
};

/// A stage that is made of constant inputs, and lasts from call to call.
struct KeptStage {
    Symbol name;
    std::optional<int64_t> bytes;
};

/// A stage at the root, with all that is computed within its loops.
struct ExplainedGroup {
    /// The stored stages. The root comes first.
    std::vector<Symbol> stages;
    std::vector<Symbol> inlined = {};
    SourceLocation where = {};
    /// As `.tw` text.
    std::string schedule = {};
    /// Only the autoscheduler makes one.
    std::optional<GroupForecast> forecast = {};
    std::optional<double> measured_seconds = {};
    std::vector<ExplainedStaging> staging = {};
    std::vector<KeptStage> kept = {};
    std::vector<SpeedWarning> warnings = {};
};

struct ExplainedArray {
    std::string name;
    Type type;
    std::vector<int> extents;
    bool is_output = false;
};

/// What a tile needs of an input or a stored stage.
struct TileNeed {
    Symbol array;
    std::vector<Range> box;
};

/// One tile of a group's root.
struct ExplainedTile {
    std::vector<Symbol> axes;
    std::vector<Range> whole = {};
    std::vector<Range> tile = {};
    /// Readers come first.
    std::vector<TileNeed> needs = {};
};

struct GroupDetails {
    ExplainedTile tile;
    /// The loop IR after the first pass, and after the last.
    std::string loops = {};
    std::string lowered = {};
};

struct ExplainedStage {
    /// Producers come first.
    int position = 0;
    std::vector<Symbol> reads;
    /// Of its definitions. A stage that the schedule adds has none, and no text.
    std::vector<SourceLocation> places;
    std::string text;
};

/// What only a page shows.
struct ExplainedDetails {
    std::string schedule_tree;
    /// With the inputs.
    std::map<Symbol, ExplainedStage> stages;
    std::vector<Symbol> inputs = {};
    /// One for each of `Explanation::groups`.
    std::vector<GroupDetails> groups = {};
    /// The least times, under any schedule, for the arithmetic and for the caller's buffers.
    double compute_seconds = 0;
    double memory_seconds = 0;
};

struct Explanation {
    Machine machine;
    Target target;
    std::vector<ExplainedArray> arrays = {};
    /// Whether nothing gave an output's size, so that a large one was taken.
    bool assumes_sizes = false;
    /// Sentences on what was made up, or left out.
    std::vector<std::string> notes = {};
    /// In the order in which they run.
    std::vector<ExplainedGroup> groups = {};
    std::optional<double> predicted_seconds = {};
    std::optional<double> measured_seconds = {};
    std::optional<ExplainedDetails> details = {};
};

/// Schedules, compiles and, where this computer is the machine and can run the target, times a
/// validated program. Refuses what an `Executable` does.
Explanation explain(const Program& source, const Directives& directives, const Target& target,
                    const ExplainOptions& options = {});

/// Measured, or else predicted.
std::optional<double> seconds_of(const ExplainedGroup& group);
/// Its stored and its inlined stages, producers first.
std::vector<Symbol> in_order(const ExplainedGroup& group, const ExplainedDetails& details);

/// As "1.25 ms" and "2.5 MB".
std::string describe_seconds(double seconds);
std::string describe_bytes(double bytes);

/// The summary, and then each group.
std::string to_text(const Explanation& explanation);
std::string summary_text(const Explanation& explanation);
std::string to_text(const ExplainedGroup& group, const Explanation& whole);
std::string to_json(const Explanation& explanation);
/// Needs the details. Source files are read from `sources`, or else from the disk.
std::string to_html(const Explanation& explanation,
                    const std::map<std::string, std::string>& sources = {});

}  // namespace tilewright::core
