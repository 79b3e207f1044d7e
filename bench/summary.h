// The whole suite's contests at a glance: for the terminal, and for docs/performance.md.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "report.h"

namespace bench {

/// What the summaries need of a `Result`. It owns no memory, so a child process can hand it over.
struct Standing {
    double best_seconds = 0;
    /// In the order of `peer_names`. Empty for one that failed.
    std::array<std::optional<double>, 2> peer_seconds = {};
    std::optional<SpeedUp> speed_up = {};
    std::optional<SpeedUp> speed_up_without_streaming = {};
    double limit_seconds = 0;
    std::optional<SearchCost> search = {};
    double compile_seconds = 0;
};

using Standings = std::vector<Outcome<Standing>>;

Standing standing_of(const Result& result);

/// Pipelines whose figures are totalled together, and what goes before the names of those totals.
struct Division {
    std::string prefix;
    Standings standings;
};

/// The pipelines that the model was developed on, and then the held-out ones. Either may be empty.
std::vector<Division> divisions_of(const Standings& standings);

/// The speed-ups, with each division's geometric mean and lowest, and the costs of compiling, with
/// their median and the highest. Each covers the pipelines that have such a figure.
std::string summary(const Standings& standings);

/// The same as two tables, with the contestants' times as well.
std::string markdown_summary(const Standings& standings, const std::vector<std::string>& peers);

}  // namespace bench
