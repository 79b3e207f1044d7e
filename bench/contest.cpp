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

struct Buffers {
    Buffer<> input, output;
};

struct Contestant {
    Entry entry;
    /// Fills the output. Empty once the contestant has failed.
    std::function<void()> run;
};

Buffers buffers_for(const Benchmark& benchmark) {
    Buffers buffers = {Buffer<>(benchmark.input.type, benchmark.input.extents),
                       Buffer<>(benchmark.output.type, benchmark.output.extents)};
    fill_randomly(buffers.input);
    return buffers;
}

Contestant compile_tilewright(const std::string& name, const Benchmark& benchmark,
                              const Buffers& buffers, const Target& target) {
    Definition definition = define(benchmark, benchmark.overestimate);
    definition.pipeline.compile_jit(target);
    definition.input.set(buffers.input);
    return {{name}, [=] { definition.pipeline.realize(buffers.output, target); }};
}

/// A peer gets into this process only after it has survived a run in another.
Contestant admit_peer(const std::string& autoscheduler, const Benchmark& benchmark,
                      const Buffers& buffers, const std::filesystem::path& folder) {
    const auto load = [&]() -> std::function<void()> {
        return [buffers, peer = load_peer(folder, benchmark.name, autoscheduler)] {
            peer(buffers.input.raw_buffer(), buffers.output.raw_buffer());
        };
    };
    const auto failure = failure_in_child([&] {
        alarm(trial_limit_seconds);
        load()();
    });
    if (failure) return {{.name = autoscheduler, .is_peer = true, .failure = *failure}, nullptr};
    return {{.name = autoscheduler, .is_peer = true}, load()};
}

/// Fails each contestant whose output is not what `output` holds now. Says whether none did.
bool check_outputs(std::vector<Contestant>& contestants, const Buffer<>& output, float tolerance) {
    const Buffer<> expected = output.copy();
    bool all_agree = true;
    for (Contestant& contestant : contestants) {
        if (!contestant.run) continue;
        spoil(output, expected);
        contestant.run();
        if (const auto difference = first_difference(output, expected, tolerance)) {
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

    const std::vector<Timing> timings = time_interleaved(runs);
    auto timing = timings.begin();
    for (Contestant& contestant : contestants) {
        if (contestant.run) contestant.entry.timing = *timing++;
    }
    result.copy_bytes_per_second = copy.bytes() / timing->best_seconds;
    result.median_copy_bytes_per_second = copy.bytes() / timing->median_seconds;
}

}  // namespace

Result hold_contest(const Benchmark& benchmark, const std::filesystem::path& peer_folder) {
    retain_freed_memory();
    const Buffers buffers = buffers_for(benchmark);
    const Target target = get_jit_target_from_environment();
    Result result;
    result.compulsory_bytes = buffers.input.size_in_bytes() + buffers.output.size_in_bytes();

    // The peers come first, while there are no threads to lose in a child process.
    std::vector<Contestant> contestants(2);
    for (const char* autoscheduler : autoschedulers) {
        contestants.push_back(admit_peer(autoscheduler, benchmark, buffers, peer_folder));
    }
    result.compile_seconds = seconds_of(
        [&] { contestants[0] = compile_tilewright("Tilewright", benchmark, buffers, target); });
    contestants[1] = compile_tilewright("Tilewright, no streaming", benchmark, buffers,
                                        target.with_feature(Target::NoStreaming));

    tw_scratch_trim();
    contestants[0].run();
    result.scratch_bytes = tw_scratch_held();

    result.outputs_agree = check_outputs(contestants, buffers.output, benchmark.tolerance);
    time_contestants(contestants, result);
    for (const Contestant& contestant : contestants) result.entries.push_back(contestant.entry);
    return result;
}

}  // namespace bench
