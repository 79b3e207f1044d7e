// The benchmark harness. docs/performance.md gives its method.

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "contest.h"
#include "machine.h"
#include "process.h"
#include "report.h"

namespace bench {
namespace {

bool run_benchmark(const Benchmark& benchmark, const std::filesystem::path& peer_folder) {
    fmt::print("\n{}: {} {}\n", benchmark.name, fmt::join(benchmark.output.extents, "x"),
               benchmark.output.type.to_string());
    const auto failure = failure_in_child([&] {
        const Result result = hold_contest(benchmark, peer_folder);
        fmt::print("{}", report(result));
        if (!result.outputs_agree) throw std::runtime_error("the outputs differ");
    });
    if (failure) fmt::print("  failed: {}\n", *failure);
    return !failure;
}

bool run_benchmarks(const std::vector<Benchmark>& benchmarks,
                    const std::filesystem::path& peer_folder) {
    // The affinity mask alone sets the threads, so that it is the same number for all.
    unsetenv("TILEWRIGHT_NUM_THREADS");
    fmt::print("{}, {} cores, {} MiB last cache; Tilewright's target is {}\n", cpu_name(),
               core_count(), last_level_cache_bytes() >> 20,
               get_jit_target_from_environment().to_string());
    bool all_ran = true;
    for (const Benchmark& benchmark : benchmarks) all_ran &= run_benchmark(benchmark, peer_folder);
    return all_ran;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
    if (argc < 2 || argc > 3) {
        throw std::runtime_error("usage: tilewright_bench PEER_FOLDER [NAME,...]");
    }
    return bench::run_benchmarks(bench::choose_benchmarks(argc == 3 ? argv[2] : ""), argv[1]) ? 0
                                                                                              : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
