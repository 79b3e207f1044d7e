#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bench {

/// The command line, which the harness and compile_peers share.
struct Options {
    /// The hand schedules, in place of the automatic ones.
    bool by_hand = false;
    /// In place of the contest, writes Tilewright's code beside Halide's.
    bool dump = false;
    /// In place of the contest, runs only Tilewright, for a profiler.
    bool alone = false;
    std::filesystem::path peer_folder;
    std::string names;
};

/// `words` follow the program's name.
Options parse_options(const std::vector<std::string>& words);

}  // namespace bench
