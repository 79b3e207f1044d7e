// The benchmark harness. docs/performance.md gives its method.

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "contest.h"
#include "inspect.h"
#include "machine.h"
#include "process.h"
#include "report.h"

namespace bench {
namespace {

void print_heading(const Benchmark& benchmark) {
    fmt::print("\n{}: {} {}\n", benchmark.name, fmt::join(benchmark.output.extents, "x"),
               benchmark.output.type.to_string());
}

bool hold_contests(const std::vector<Benchmark>& benchmarks, const Options& options) {
    std::vector<Standing> standings;
    bool all_ran = true;
    for (const Benchmark& benchmark : benchmarks) {
        print_heading(benchmark);
        const auto ratios = share_with_children<std::optional<SpeedUp>>();
        const auto failure = failure_in_child([&] {
            const Result result = hold_contest(benchmark, options);
            fmt::print("{}", report(result));
            if (!result.outputs_agree) throw std::runtime_error("the outputs differ");
            *ratios = speed_up(result, result.entries[0]);
        });
        if (failure) fmt::print("  failed: {}\n", *failure);
        all_ran &= !failure;
        standings.push_back({benchmark.name, *ratios});
    }
    fmt::print("\n{}", summary(standings));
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
    for (const Benchmark& benchmark : benchmarks) {
        print_heading(benchmark);
        if (options.mode == Mode::dump) dump_code(benchmark, options);
        if (options.mode == Mode::alone) run_alone(benchmark, options);
    }
    return true;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
    return bench::run_benchmarks(bench::parse_options({argv + 1, argv + argc})) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
