// The benchmark harness. docs/performance.md gives its method.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "chart.h"
#include "cliffs.h"
#include "inspect.h"
#include "machine.h"
#include "peer_files.h"
#include "process.h"
#include "ranking.h"
#include "summary.h"

namespace bench {
namespace {

void print_heading(const Benchmark& benchmark) {
    fmt::print("\n{}: {} {}\n", benchmark.name, fmt::join(benchmark.output.extents, "x"),
               benchmark.output.type.to_string());
}

/// Measures each benchmark in a fresh process, so that a failure stops no other.
template <typename Measure>
auto measure_each(const std::vector<Benchmark>& benchmarks, const Measure& measure) {
    using Figures = std::invoke_result_t<Measure, const Benchmark&>;
    std::vector<Outcome<Figures>> outcomes;
    for (const Benchmark& benchmark : benchmarks) {
        print_heading(benchmark);
        const auto figures = share_with_children<std::optional<Figures>>();
        if (const auto failure = failure_in_child([&] { *figures = measure(benchmark); })) {
            fmt::print("  failed: {}\n", *failure);
        }
        outcomes.push_back({benchmark.name, *figures, benchmark.is_held_out});
    }
    return outcomes;
}

/// Says whether every benchmark ran.
template <typename Outcomes>
bool conclude(const Outcomes& outcomes, std::string (*summarise)(const Outcomes&)) {
    fmt::print("\n{}", summarise(outcomes));
    return std::ranges::all_of(outcomes, [](const auto& each) { return each.figures.has_value(); });
}

bool hold_contests(const std::vector<Benchmark>& benchmarks, const Options& options) {
    const std::filesystem::path& folder = options.summary_folder;
    // First, so that a folder that cannot be made costs no measurements.
    if (!folder.empty()) std::filesystem::create_directories(folder);
    const Standings standings = measure_each(benchmarks, [&](const Benchmark& benchmark) {
        const Result result = hold_contest(benchmark, options);
        fmt::print("{}", report(result));
        if (!result.outputs_agree) throw std::runtime_error("the outputs differ");
        return standing_of(result);
    });
    const bool all_ran = conclude(standings, summary);
    if (!folder.empty()) {
        fmt::print("\nThe summary is also in:\n");
        save(folder / "summary.md", markdown_summary(standings, peer_names(options.by_hand)));
        save(folder / "speed-up.svg", chart(standings));
    }
    return all_ran;
}

bool run_benchmarks(const Options& options) {
    const std::vector<Benchmark> benchmarks = choose_benchmarks(options.names, options.by_hand);
    // The affinity mask alone sets the threads, since the peers were scheduled for that number.
    if (options.mode == Mode::contest) unsetenv("TILEWRIGHT_NUM_THREADS");
    fmt::print("{}, {} cores, {} MiB last cache; Tilewright's target is {}\n", cpu_name(),
               core_count(), last_level_cache_bytes() >> 20,
               get_jit_target_from_environment().to_string());
    if (options.mode == Mode::contest) return hold_contests(benchmarks, options);
    if (options.mode == Mode::cliffs) {
        return conclude(measure_each(benchmarks, measure_cliffs), cliffs_summary);
    }
    if (options.mode == Mode::ranking) {
        return conclude(measure_each(benchmarks, rank_finalists), ranking_summary);
    }
    for (const Benchmark& benchmark : benchmarks) {
        print_heading(benchmark);
        (options.mode == Mode::dump ? dump_code : run_alone)(benchmark, options);
    }
    return true;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
    // The time to compile is among the results.
    setenv("TILEWRIGHT_CACHE_MB", "0", 1);
    return bench::run_benchmarks(bench::parse_options({argv + 1, argv + argc})) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
