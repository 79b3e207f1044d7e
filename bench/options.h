#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bench {

enum class Mode {
    /// Times Tilewright beside Halide.
    contest,
    /// Writes Tilewright's code beside Halide's.
    dump,
    /// Runs one contestant, for a profiler.
    alone,
    /// Runs each schedule at sizes that it was not made for.
    cliffs,
    /// Compares the cost model's predictions with measurements.
    ranking,
};

/// The command line, which the harness and compile_peers share.
struct Options {
    Mode mode = Mode::contest;
    /// The hand schedules, in place of the automatic ones.
    bool by_hand = false;
    /// Halide's contestant that runs alone. Empty for Tilewright.
    std::string peer;
    /// Where the contest's summary goes, as a table and a chart. Empty for nowhere.
    std::filesystem::path summary_folder;
    std::filesystem::path peer_folder;
    std::string names;
};

/// `words` follow the program's name.
Options parse_options(const std::vector<std::string>& words);

}  // namespace bench
