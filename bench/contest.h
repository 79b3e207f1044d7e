#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "suite.h"
#include "timing.h"

namespace bench {

struct Entry {
    std::string name;
    bool is_peer = false;
    /// If there is none, `failure` says why.
    std::optional<Timing> timing = std::nullopt;
    std::string failure = {};
};

struct Result {
    std::vector<Entry> entries;
    bool outputs_agree = true;
    double compile_seconds = 0;
    int64_t scratch_bytes = 0;
    /// The input's and the output's.
    int64_t compulsory_bytes = 0;
    /// The best and the median.
    double copy_bytes_per_second = 0;
    double median_copy_bytes_per_second = 0;
};

/// Checks and times Tilewright and the peers in `peer_folder`. It needs a process that has started
/// no thread and compiled nothing.
Result hold_contest(const Benchmark& benchmark, const std::filesystem::path& peer_folder);

}  // namespace bench
