// Compiles the benchmarks with Halide, and keeps each as a shared library.
// Halide holds an LLVM of its own, and its searches can run away, so it stays out of the harness.

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <system_error>

#include "machine.h"
#include "options.h"
#include "peer_files.h"
#include "process.h"
#include "suite.h"

namespace bench {
namespace {

namespace fs = std::filesystem;

constexpr unsigned search_limit_seconds = 120;
constexpr int64_t search_limit_bytes = int64_t{8} << 30;

/// Replaces the object by a shared library.
void link_library(const fs::path& object, const fs::path& library) {
    const auto failure = failure_in_child([&] {
        execl(BENCH_LINKER, BENCH_LINKER, "-shared", "-o", library.c_str(), object.c_str(),
              nullptr);
        throw std::system_error(errno, std::generic_category(), BENCH_LINKER);
    });
    if (failure) throw std::runtime_error("cannot link " + object.string() + ": " + *failure);
    fs::remove(object);
}

std::optional<std::string> failure_in_halide(const std::function<void()>& work) {
    return failure_in_child([&] {
        try {
            work();
        } catch (const Halide::Error& error) {  // It is no std::exception.
            throw std::runtime_error(error.what());
        }
    });
}

AutoschedulerParams settings_for(const std::string& autoscheduler) {
    AutoschedulerParams settings(autoscheduler, {{"parallelism", std::to_string(core_count())}});
    if (autoscheduler == "Mullapudi2016") {
        settings.extra["last_level_cache_size"] = std::to_string(last_level_cache_bytes());
    }
    return settings;
}

/// All that a peer depends on. A result is kept for as long as this stays the same.
std::string cache_key(const Pipeline& pipeline, const Target& target,
                      const AutoschedulerParams& settings) {
    std::vector<uint8_t> bytes;
    serialize_pipeline(pipeline, bytes);
    return fmt::format("{}.{}.{} {} {}\n", HALIDE_VERSION_MAJOR, HALIDE_VERSION_MINOR,
                       HALIDE_VERSION_PATCH, target.to_string(), settings.to_string()) +
           std::string(bytes.begin(), bytes.end());
}

/// Returns the schedule as source. Past a limit, it throws or the process ends.
std::string search(Pipeline& pipeline, const Target& target, const AutoschedulerParams& settings) {
    std::string plugin = settings.name;
    plugin[0] = static_cast<char>(std::tolower(plugin[0]));
    load_plugin(fmt::format("{}/libautoschedule_{}.so", BENCH_HALIDE_LIBRARIES, plugin));

    limit_memory(search_limit_bytes);
    limit_cpu_time(search_limit_seconds);
    const AutoSchedulerResults results = pipeline.apply_autoscheduler(target, settings);
    limit_cpu_time(0);
    return results.schedule_source;
}

void compile_peer(const Benchmark& benchmark, const std::string& peer, const Options& options) {
    const auto file = [&](const char* suffix) {
        return peer_file(options.peer_folder, benchmark.name, peer, suffix);
    };
    const Target target = get_host_target().with_feature(Target::NoRuntime);
    auto [input, pipeline] =
        options.by_hand ? define_by_hand(benchmark, target) : define(benchmark, 1);
    const AutoschedulerParams settings =
        options.by_hand ? AutoschedulerParams() : settings_for(peer);

    const std::string key = cache_key(pipeline, target, settings);
    const bool has_result = fs::exists(file(".so")) || fs::exists(file(".failed"));
    if (has_result && read_file(file(".key")) == key) return;
    for (const char* stale : {".so", ".failed", ".schedule", ".stmt", ".s"})
        fs::remove(file(stale));
    std::ofstream(file(".key"), std::ios::binary) << key;

    fmt::print("Compiling {} with {} for {}\n", benchmark.name, peer, target.to_string());
    std::fflush(stdout);
    if (!options.by_hand) {
        const double start = cpu_seconds();
        const std::string schedule = search(pipeline, target, settings);
        fmt::print("  searched for {:.1f} s of CPU time\n", cpu_seconds() - start);
        std::ofstream(file(".schedule")) << schedule;
    }
    pipeline.compile_to({{OutputFileType::object, file(".o")},
                         {OutputFileType::stmt, file(".stmt")},
                         {OutputFileType::assembly, file(".s")}},
                        {input}, peer_function, target);
    link_library(file(".o"), file(".so"));
}

void compile_runtime(const fs::path& folder) {
    const fs::path object = folder / "halide_runtime.o";
    compile_standalone_runtime(object, get_host_target());
    link_library(object, folder / peer_runtime);
}

void compile_peers(const Options& options) {
    const std::vector<Benchmark> benchmarks = choose_benchmarks(options.names, options.by_hand);
    const fs::path& folder = options.peer_folder;
    fs::create_directories(folder);
    if (const auto failure = failure_in_halide([&] { compile_runtime(folder); })) {
        throw std::runtime_error("cannot compile Halide's runtime: " + *failure);
    }
    for (const Benchmark& benchmark : benchmarks) {
        for (const std::string& peer : peer_names(options.by_hand)) {
            const auto failure = failure_in_halide([&] { compile_peer(benchmark, peer, options); });
            if (!failure) continue;
            const fs::path reason = peer_file(folder, benchmark.name, peer, ".failed");
            std::ofstream(reason) << *failure;
            fmt::print("  failed: {}\n  delete {} to try again\n", *failure, reason.string());
        }
    }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
    bench::compile_peers(bench::parse_options({argv + 1, argv + argc}));
} catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
