#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "options.h"
#include "search.h"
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
    /// Empty for a hand schedule.
    std::optional<SearchCost> search = {};
    /// The search included.
    double compile_seconds = 0;
    int64_t scratch_bytes = 0;
    /// The input's and the output's.
    int64_t compulsory_bytes = 0;
    /// The best and the median.
    double copy_bytes_per_second = 0;
    double median_copy_bytes_per_second = 0;

    /// What the best copy would take for the compulsory bytes.
    double limit_seconds() const { return compulsory_bytes / copy_bytes_per_second; }
};

struct Buffers {
    Buffer<> input, output;
};

/// The input is random.
Buffers buffers_for(const Benchmark& benchmark);

Definition define_for_tilewright(const Benchmark& benchmark, const Target& target, bool by_hand);

/// Compiles, if that is not yet done, and gives a function that fills the output.
std::function<void()> runner_of(Definition definition, const Buffers& buffers,
                                const Target& target);

/// The same from the benchmark's source.
std::function<void()> compile_tilewright(const Benchmark& benchmark, const Buffers& buffers,
                                         const Target& target, bool by_hand);

/// The same for a peer. Throws if it was not built.
std::function<void()> load_halide(const Benchmark& benchmark, const Buffers& buffers,
                                  const std::filesystem::path& folder, const std::string& peer);

/// Calls `run`, and describes the first element of `output` that it did not make as `expected`.
std::optional<std::string> difference_after(const std::function<void()>& run,
                                            const Buffer<>& output, const Buffer<>& expected,
                                            const Benchmark& benchmark);

/// Checks and times Tilewright and the peers. It needs a process that has started
/// no thread and compiled nothing.
Result hold_contest(const Benchmark& benchmark, const Options& options);

}  // namespace bench
