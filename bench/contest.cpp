#include "contest.h"

#include <unistd.h>

#include "bandwidth.h"
#include "data.h"
#include "peer.h"
#include "peer_files.h"
#include "process.h"

namespace bench {
namespace {

constexpr unsigned trial_limit_seconds = 120;
constexpr Budget contest_budget = {.seconds = 8, .fewest_rounds = 5, .seconds_each = 4};

struct Contestant {
    Entry entry;
    /// Fills the output. Empty once the contestant has failed.
    std::function<void()> run;
};

/// A peer gets into this process only after it has survived a run in another.
Contestant admit_peer(const std::string& name, const Benchmark& benchmark, const Buffers& buffers,
                      const std::filesystem::path& folder) {
    const auto load = [&] { return load_halide(benchmark, buffers, folder, name); };
    const auto failure = failure_in_child([&] {
        alarm(trial_limit_seconds);
        load()();
    });
    if (failure) return {{.name = name, .is_peer = true, .failure = *failure}, nullptr};
    return {{.name = name, .is_peer = true}, load()};
}

/// Fails each contestant whose output is not what `output` holds now. Says whether none did.
bool check_outputs(std::vector<Contestant>& contestants, const Buffer<>& output,
                   const Benchmark& benchmark) {
    const Buffer<> expected = output.copy();
    bool all_agree = true;
    for (Contestant& contestant : contestants) {
        if (!contestant.run) continue;
        if (const auto difference = difference_after(contestant.run, output, expected, benchmark)) {
            contestant.entry.failure = "not Tilewright's first output: " + *difference;
            contestant.run = nullptr;
            all_agree = false;
        }
    }
    return all_agree;
}

/// Gives each running contestant its timing, and `result` the bandwidth of a copy beside them.
void time_contestants(std::vector<Contestant>& contestants, Result& result) {
    const StreamingCopy copy;
    std::vector<std::function<void()>> runs;
    for (const Contestant& contestant : contestants) {
        if (contestant.run) runs.push_back(contestant.run);
    }
    runs.emplace_back([&] { copy.run(); });

    const std::vector<Timing> timings = time_interleaved(runs, contest_budget);
    auto timing = timings.begin();
    for (Contestant& contestant : contestants) {
        if (contestant.run) contestant.entry.timing = *timing++;
    }
    result.copy_bytes_per_second = copy.bytes() / timing->best_seconds;
    result.median_copy_bytes_per_second = copy.bytes() / timing->median_seconds;
}

}  // namespace

Buffers buffers_for(const Benchmark& benchmark) {
    Buffers buffers = {Buffer<>(benchmark.input.type, benchmark.input.extents),
                       Buffer<>(benchmark.output.type, benchmark.output.extents)};
    fill_randomly(buffers.input);
    return buffers;
}

Definition define_for_tilewright(const Benchmark& benchmark, const Target& target, bool by_hand) {
    return by_hand ? define_by_hand(benchmark, target) : define(benchmark, benchmark.overestimate);
}

std::function<void()> runner_of(Definition definition, const Buffers& buffers,
                                const Target& target) {
    definition.pipeline.compile_jit(target);
    definition.input.set(buffers.input);
    return [=] { definition.pipeline.realize(buffers.output, target); };
}

std::function<void()> compile_tilewright(const Benchmark& benchmark, const Buffers& buffers,
                                         const Target& target, bool by_hand) {
    return runner_of(define_for_tilewright(benchmark, target, by_hand), buffers, target);
}

std::function<void()> load_halide(const Benchmark& benchmark, const Buffers& buffers,
                                  const std::filesystem::path& folder, const std::string& peer) {
    return [buffers, run = load_peer(folder, benchmark.name, peer)] {
        run(buffers.input.raw_buffer(), buffers.output.raw_buffer());
    };
}

std::optional<std::string> difference_after(const std::function<void()>& run,
                                            const Buffer<>& output, const Buffer<>& expected,
                                            const Benchmark& benchmark) {
    spoil(output, expected);
    run();
    return first_difference(output, expected, benchmark.tolerance, benchmark.integer_tolerance);
}

Result hold_contest(const Benchmark& benchmark, const Options& options) {
    const Target target = get_jit_target_from_environment();
    Result result;
    if (!options.by_hand) result.search = measure_search(benchmark, target);
    retain_freed_memory();
    const Buffers buffers = buffers_for(benchmark);
    result.compulsory_bytes = buffers.input.size_in_bytes() + buffers.output.size_in_bytes();

    // The peers come first, while there are no threads to lose in a child process.
    std::vector<Contestant> contestants = {{{"Tilewright"}, nullptr}};
    for (const std::string& peer : peer_names(options.by_hand)) {
        contestants.push_back(admit_peer(peer, benchmark, buffers, options.peer_folder));
    }
    result.compile_seconds = seconds_of([&] {
        contestants[0].run = compile_tilewright(benchmark, buffers, target, options.by_hand);
    });
    if (!options.by_hand) {
        const Target plain = target.with_feature(Target::NoStreaming);
        contestants.insert(
            contestants.begin() + 1,
            {{"Tilewright, no streaming"}, compile_tilewright(benchmark, buffers, plain, false)});
    }

    tw_scratch_trim();
    contestants[0].run();
    result.scratch_bytes = tw_scratch_held();

    result.outputs_agree = check_outputs(contestants, buffers.output, benchmark);
    time_contestants(contestants, result);
    for (const Contestant& contestant : contestants) result.entries.push_back(contestant.entry);
    return result;
}

}  // namespace bench
