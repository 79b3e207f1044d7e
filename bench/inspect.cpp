#include "inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "contest.h"
#include "driver/executable.h"
#include "frontend/api/build_program.h"
#include "peer_files.h"
#include "timing.h"

namespace bench {

void dump_code(const Benchmark& benchmark, const Options& options) {
    std::filesystem::create_directories(options.peer_folder);
    const auto write = [&](const char* suffix, const std::string& text) {
        const auto path = peer_file(options.peer_folder, benchmark.name,
                                    options.by_hand ? "Tilewright-by-hand" : "Tilewright", suffix);
        if (!(std::ofstream(path) << text)) {
            throw std::runtime_error("cannot write " + path.string());
        }
        fmt::print("  {}\n", path.string());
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
    const Buffers buffers = buffers_for(benchmark);
    const auto run =
        compile_tilewright(benchmark, buffers, get_jit_target_from_environment(), options.by_hand);
    double best = seconds_of(run);
    for (double spent = 0; spent < 5;) {
        const double seconds = seconds_of(run);
        best = std::min(best, seconds);
        spent += seconds;
    }
    fmt::print("  best {:.3f} ms\n", 1e3 * best);
}

}  // namespace bench
