#include "fuzz/trial.h"

#include <fmt/format.h>

#include <fstream>
#include <sstream>
#include <utility>

#include "fuzz/automatic.h"
#include "fuzz/contractions.h"
#include "fuzz/iterations.h"
#include "fuzz/pipelines.h"
#include "fuzz/register_tiles.h"
#include "fuzz/schedules.h"
#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

/// Calls grow through this many sizes.
constexpr int size_steps = 20;
/// In the output of a contraction.
constexpr int most_tensor_points = 2000;
/// In the output of an iteration, whose state is about as large.
constexpr int most_iterated_points = 600;

int random_extent(Random& random, int most) {
    if (random.percent(2)) return 0;
    if (random.percent(25)) return random.between(1, std::min(most, 5));
    const int near_vectors = random.pick({4, 8, 16, 32, 64, 128, 192, 256}) + random.pick({0, 1});
    if (near_vectors <= most && random.percent(50)) return near_vectors - random.pick({0, 1});
    return random.between(1, most);
}

int random_min(Random& random, int extent, bool may_be_extreme) {
    if (random.percent(45)) return 0;
    if (!may_be_extreme || random.percent(75)) return random.between(-20, 20);
    return random.pick({-1000, 250, 32760, INT32_MIN, INT32_MAX - extent});
}

/// Of at most `points` points. One dimension, usually the first, has the first pick of them.
Shape random_shape(Random& random, int rank, int points, bool may_be_extreme) {
    Shape shape(rank);
    const int first = random.percent(75) ? 0 : random.between(0, 2);
    for (int i = 0; i < rank; ++i) {
        const int extent = random_extent(random, std::min(points, i == 0 ? 600 : 40));
        shape[(first + i) % rank] = {random_min(random, extent, may_be_extreme), extent};
        points /= std::max(extent, 1);
    }
    return shape;
}

Target random_target(Random& random) {
    const Target host = get_host_target();
    Target target = random.pick({Target("x86-64-linux"), Target("x86-64-linux-avx2"), host});
    if (!host.has_feature(Target::AVX2)) target = host;
    return random.percent(20) ? target.with_feature(Target::StrictFloat) : target;
}

/// Of at most `points` points, with sides that end just past or short of a register tile.
Shape random_tensor(Random& random, int rank, int points) {
    Shape shape;
    for (int left = rank; left > 0; --left) {
        const int wanted = random.pick({2, 3, 5, 7, 9, 12, 13, 16, 17, 25, 31, 33, 49, 67, 130});
        const int most = std::max(points / left, 1);
        const int extent = random.percent(2)    ? 0
                           : random.percent(10) ? 1
                           : wanted <= most     ? wanted
                                                : random.between(1, most);
        shape.push_back({random.percent(80) ? 0 : random.between(-9, 9), extent});
        points /= std::max(extent, 1);
    }
    if (random.percent(40)) random.shuffle(shape);
    return shape;
}

void write_schedule(Trial& trial, void (*write)(Draft&, Random&), Random& random) {
    Draft draft(trial.source.program, trial.target.has_feature(Target::StrictFloat), random);
    write(draft, random);
    trial.source.directives = draft.directives();
    trial.acceptances = draft.acceptances();
}

}  // namespace

Trial random_trial(uint64_t seed, int calls, bool is_automatic) {
    Random random(seed);
    Trial trial{parse_text(random_pipeline(random), "fuzz.tw"), {}, random_target(random)};
    const Program& program = trial.source.program;
    if (random.percent(82)) write_schedule(trial, write_random_schedule, random);
    if (random.percent(50)) trial.layout_seed = random.bits();
    if (random.percent(60)) trial.cache_bytes = random.pick({16, 16, 256, 4096});
    trial.compares_refusals = random.percent(10);
    // Coordinates that wrap are compiled again, so only some trials have them.
    const bool may_be_extreme = random.percent(8);
    const bool reduces =
        std::ranges::any_of(program.stages, [](const Stage& s) { return !s.updates.empty(); });
    // Small calls come first, since some schedules recompute too much to finish a large one.
    for (int call = 0; call < calls; ++call) {
        const int i = 1 + (call * size_steps / calls);
        const int points = reduces ? 3 * i * i / 2 : (i * i * i + 1) / 2;
        trial.calls.push_back(
            {random_shape(random, program.stages.back().rank(), points, may_be_extreme),
             random.bits()});
    }
    if (is_automatic && random.percent(55)) trial.source.directives.clear();
    if (is_automatic || trial.is_automatic()) make_automatic(trial, random);
    return trial;
}

Trial random_contraction_trial(uint64_t seed, int calls, bool is_automatic) {
    Random random(seed);
    Trial trial{parse_text(random_contraction(random), "fuzz.tw"), {}, random_target(random)};
    if (!is_automatic) write_schedule(trial, write_register_tiles, random);
    // Only the autoscheduler reorders terms, and with other inputs padding must not leak a NaN.
    trial.has_exact_inputs =
        is_automatic ? !trial.target.has_feature(Target::StrictFloat) : random.percent(30);
    if (random.percent(30)) trial.layout_seed = random.bits();
    if (random.percent(50)) trial.cache_bytes = random.pick({256, 4096, 16384});
    trial.compares_refusals = random.percent(10);
    if (is_automatic) {
        trial.cores = random.pick({1, 2, 3, 8, 24});
        if (random.percent(15)) trial.finalist = random.between(1, 5);
        trial.weighs_loops = random.percent(20);
    }
    const int rank = trial.source.program.outputs()[0]->rank();
    for (int call = 1; call <= calls; ++call) {
        const int points = 1 + (most_tensor_points * call * call / (calls * calls));
        Shape shape = random_tensor(random, rank, points);
        if (call == calls && random.percent(10)) {
            Estimate& side = shape[random.between(0, rank - 1)];
            side.min = random.pick({INT32_MIN, INT32_MAX - side.extent});
        }
        trial.calls.push_back({shape, random.bits()});
    }
    return trial;
}

Trial random_iteration_trial(uint64_t seed, int calls, bool is_automatic) {
    Random random(seed);
    Trial trial{parse_text(random_iteration(random), "fuzz.tw"), {}, random_target(random)};
    if (is_automatic || random.percent(35)) {
        if (random.percent(50)) write_schedule(trial, write_time_tiles, random);
        const Directives tiles = std::exchange(trial.source.directives, {});
        make_automatic(trial, random);
        trial.source.directives = tiles;
        trial.source.autoschedule.emplace();
    } else {
        const auto write = [](Draft& draft, Random& choices) {
            write_time_tiles(draft, choices);
            write_random_schedule(draft, choices);
        };
        write_schedule(trial, write, random);
    }
    if (random.percent(40)) trial.layout_seed = random.bits();
    if (random.percent(70)) trial.cache_bytes = random.pick({16, 256, 4096});
    trial.compares_refusals = random.percent(10);
    const int rank = trial.source.program.stages.back().rank();
    for (int call = 1; call <= calls; ++call) {
        const int points = 1 + (most_iterated_points * call * call / (calls * calls));
        trial.calls.push_back({random_shape(random, rank, points, false), random.bits()});
    }
    return trial;
}

void retarget(Trial& trial, const Target& target, uint64_t seed) {
    const bool is_strict = trial.target.has_feature(Target::StrictFloat);
    trial.target = is_strict ? target.with_feature(Target::StrictFloat) : target;
    if (!target.has_feature(Target::HVX)) return;
    Random random(seed);
    Directives& directives = trial.source.directives;
    Directives marks;
    for (size_t i = 0; i < directives.size(); ++i) {
        const Directive& directive = directives[i];
        const auto* place = std::get_if<ComputeAt>(&directive.action);
        if (place != nullptr && place->level.is_root() && random.percent(60))
            marks.push_back({directive.stage, OnHexagon{}});
        auto* mark = std::get_if<Mark>(&directives[i].action);
        if (mark == nullptr || mark->kind != LoopKind::vector) continue;
        auto* split = i > 0 ? std::get_if<Split>(&directives[i - 1].action) : nullptr;
        const bool is_split = !mark->factor && split != nullptr && split->inner == mark->loop;
        if (Expr& lanes = is_split ? split->factor : mark->factor)
            lanes = int_constant(lanes->type, random.pick({32, 64, 64, 96, 128, 128, 128, 256}));
    }
    if (!directives.empty() && random.percent(60))
        marks.push_back({trial.source.program.outputs()[0]->name, OnHexagon{}});
    directives.insert(directives.end(), marks.begin(), marks.end());
    for (size_t i = trial.calls.size() / 3; i < trial.calls.size(); ++i) {
        Shape& shape = trial.calls[i].output;
        const size_t longest = random.percent(80) ? 0 : random.between(0, 2);
        for (size_t d = 0; d < shape.size(); ++d) {
            shape[d].extent = d == longest % shape.size() ? random.between(100, 600)
                                                          : std::min(shape[d].extent, 2);
            shape[d].min = std::min(shape[d].min, INT32_MAX - shape[d].extent);
        }
    }
}

std::string to_string(const Trial& trial) {
    std::string text =
        fmt::format("#! target {}\n#! layout {}\n", trial.target.to_string(), trial.layout_seed);
    if (trial.cache_bytes) text += fmt::format("#! caches {}\n", *trial.cache_bytes);
    if (trial.compares_refusals) text += "#! naive\n";
    if (trial.cores != 0) text += fmt::format("#! cores {}\n", trial.cores);
    if (trial.finalist != 0) text += fmt::format("#! finalist {}\n", trial.finalist);
    if (trial.weighs_loops) text += "#! weighs\n";
    if (trial.has_exact_inputs) text += "#! exact\n";
    if (!trial.c_compiler.empty()) text += fmt::format("#! c {}\n", trial.c_compiler);
    for (const Call& call : trial.calls) {
        text += fmt::format("#! call {}", call.seed);
        for (const auto& [min, extent] : call.output) text += fmt::format("  {} {}", min, extent);
        text += '\n';
    }
    return text +
           print_text(trial.source.program, trial.source.directives, trial.source.autoschedule);
}

Trial read_trial(const std::string& path) {
    Trial trial{parse_file(path), {}};
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (!line.starts_with("#! ")) continue;
        std::istringstream words(line.substr(3));
        std::string word;
        words >> word;
        if (word == "layout") words >> trial.layout_seed;
        if (word == "caches") words >> trial.cache_bytes.emplace();
        if (word == "naive") trial.compares_refusals = true;
        if (word == "cores") words >> trial.cores;
        if (word == "finalist") words >> trial.finalist;
        if (word == "weighs") trial.weighs_loops = true;
        if (word == "exact") trial.has_exact_inputs = true;
        if (word == "c") std::getline(words >> std::ws, trial.c_compiler);
        if (word == "call") {
            Call& call = trial.calls.emplace_back();
            words >> call.seed;
            for (Estimate side; words >> side.min >> side.extent;) call.output.push_back(side);
        }
        if (word == "target" && words >> word) trial.target = Target(word);
    }
    if (trial.calls.empty()) {
        fail_run({path},
                 "there is no call\n  add `#! call SEED MIN EXTENT ...`, with a min and an extent "
                 "for each dimension");
    }
    return trial;
}

}  // namespace tilewright::core::fuzz
