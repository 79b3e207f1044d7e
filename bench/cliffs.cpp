#include "cliffs.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "contest.h"
#include "machine.h"
#include "process.h"

namespace bench {
namespace {

constexpr Budget trial_budget = {.seconds = 1, .fewest_rounds = 3, .seconds_each = 2};
/// A copy of a larger output might not fit in memory beside it.
constexpr int64_t most_compared_bytes = int64_t{1} << 30;

Benchmark with_pixels_times(const Benchmark& benchmark, double factor) {
    const int rank = benchmark.output.spatial_rank();
    std::vector<int> extents(rank);
    for (int d = 0; d < rank; ++d) {
        extents[d] = std::lround(benchmark.output.extents[d] * std::pow(factor, 1.0 / rank));
    }
    return resized(benchmark, extents);
}

/// With about as many pixels as before.
Benchmark with_width(const Benchmark& benchmark, int width) {
    const std::vector<int>& extents = benchmark.output.extents;
    return resized(benchmark, {width, extents[0] * extents[1] / width});
}

/// All of the output, or else its last planes.
Buffer<> compared_part(const Buffer<>& output) {
    const int last = output.dimensions() - 1, planes = output.dim(last).extent();
    const int64_t plane_bytes = output.size_in_bytes() / planes;
    const int kept = std::clamp<int64_t>(most_compared_bytes / plane_bytes, 1, planes);
    return output.cropped(last, planes - kept, kept);
}

double slowdown_of(const Definition& for_suite, const Benchmark& trial, const char* name,
                   const Target& target) {
    const Buffers buffers = buffers_for(trial);
    const auto borrowed = runner_of(for_suite, buffers, target);
    const auto own = runner_of(define(trial, 1), buffers, target);

    own();
    const Buffer<> part = compared_part(buffers.output);
    if (const auto wrong = difference_after(borrowed, part, part.copy(), trial)) {
        throw std::runtime_error(fmt::format("{}: the two schedules differ: {}", name, *wrong));
    }

    const std::vector<Timing> timings = time_interleaved({borrowed, own}, trial_budget);
    const double slowdown = timings[0].best_seconds / timings[1].best_seconds;
    fmt::print("  {:12}{:>16}{:12.3f}{:12.3f}{:9.2f}x\n", name,
               fmt::to_string(fmt::join(trial.output.extents, "x")), 1e3 * timings[0].best_seconds,
               1e3 * timings[1].best_seconds, slowdown);
    return slowdown;
}

std::string slowdown_row(const std::string& name, const Slowdowns& slowdowns) {
    return fmt::format("  {:24}{:10.2f}x{:10.2f}x\n", name, fmt::join(slowdowns, "x"),
                       std::ranges::max(slowdowns));
}

}  // namespace

std::array<Benchmark, trial_names.size()> trials_of(const Benchmark& benchmark) {
    const unsigned width = benchmark.output.extents[0];
    return {with_pixels_times(benchmark, 0.1), with_pixels_times(benchmark, 10),
            with_width(benchmark, (width + 1) | 1),
            with_width(benchmark, std::bit_ceil(width + 1))};
}

Slowdowns measure_cliffs(const Benchmark& benchmark) {
    // A schedule that stores too much then fails by itself, and takes no other process with it.
    limit_memory(memory_bytes() / 4 * 3);
    const Target target = get_jit_target_from_environment();
    const Definition for_suite = define(benchmark, 1);
    const auto trials = trials_of(benchmark);
    fmt::print("  {:28}{:>12}{:>12}{:>10}\n", "best ms, scheduled for", "the suite", "this size",
               "ratio");
    Slowdowns slowdowns;
    for (size_t i = 0; i < trials.size(); ++i) {
        slowdowns[i] = slowdown_of(for_suite, trials[i], trial_names[i], target);
        tw_scratch_trim();
    }
    return slowdowns;
}

std::string cliffs_summary(const std::vector<Outcome<Slowdowns>>& outcomes) {
    std::string text = fmt::format("{:26}{:>11}{:>11}\n", "Time over a fitted one's",
                                   fmt::join(trial_names, ""), "worst");
    Slowdowns worst = {};
    int count = 0;
    for (const auto& [name, slowdowns, is_held_out] : outcomes) {
        if (!slowdowns) {
            text += fmt::format("  {:24}{:>11}\n", name, "failed");
            continue;
        }
        text += slowdown_row(name, *slowdowns);
        for (size_t i = 0; i < worst.size(); ++i) worst[i] = std::max(worst[i], (*slowdowns)[i]);
        ++count;
    }
    if (count == 0) return text;
    return text + slowdown_row(fmt::format("worst, {} of {}", count, outcomes.size()), worst);
}

}  // namespace bench
