#include "inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "contest.h"
#include "driver/executable.h"
#include "frontend/api/build_program.h"
#include "peer.h"
#include "peer_files.h"
#include "process.h"
#include "timing.h"

namespace bench {

void dump_code(const Benchmark& benchmark, const Options& options) {
    std::filesystem::create_directories(options.peer_folder);
    const auto write = [&](const char* suffix, const std::string& text) {
        const char* name = options.by_hand ? "Tilewright-by-hand" : "Tilewright";
        save(peer_file(options.peer_folder, benchmark.name, name, suffix), text);
    };
    const Target target = get_jit_target_from_environment();
    const Pipeline pipeline = define_for_tilewright(benchmark, target, options.by_hand).pipeline;
    write(".tw", pipeline.to_text());

    // The public API gives only the code of a library, and the contest times that of `realize`.
    const auto built = detail::build_program(pipeline, SourceLocation::current());
    const core::Executable executable(built.program, built.directives, target);
    write(".stmt", executable.compile().loops);
    write(".s", executable.assembly());
}

void run_alone(const Benchmark& benchmark, const Options& options) {
    retain_freed_memory();
    const Buffers buffers = buffers_for(benchmark);
    const auto run = options.peer.empty()
                         ? compile_tilewright(benchmark, buffers, get_jit_target_from_environment(),
                                              options.by_hand)
                         : load_halide(benchmark, buffers, options.peer_folder, options.peer);
    // The first run faults the pages in, so there is always a second.
    double best = INFINITY, best_cpu = INFINITY, spent = 0;
    for (int runs = 0; runs < 2 || spent < 1; ++runs) {
        const double cpu_before = cpu_seconds();
        const double seconds = seconds_of(run);
        best_cpu = std::min(best_cpu, cpu_seconds() - cpu_before);
        best = std::min(best, seconds);
        spent += seconds;
    }
    fmt::print("  best {:.3f} ms, and {:.3f} ms of CPU time; threads: {}\n", 1e3 * best,
               1e3 * best_cpu, tw_thread_count());
}

void save(const std::filesystem::path& path, const std::string& text) {
    if (!(std::ofstream(path) << text << std::flush))
        throw std::runtime_error("cannot write " + path.string());
    fmt::print("  {}\n", path.string());
}

}  // namespace bench
