// Runs random programs under random schedules at awkward sizes, against the interpreter.
//
//   tilewright_fuzz FIRST_SEED COUNT [--calls N] [--cover] [--automatic] [--contractions]
//                                    [--iterations] [--c COMPILER] [--target TARGET] [--shrink N]
//                                    [--save FOLDER]
//   tilewright_fuzz FILE.tw [--shrink 1]
//
// The first N failures, 3 by default, are shrunk. Each is printed as a `.tw` file that the second
// form runs again, or saved as FOLDER/SEED.tw. A single seed is printed in any case. With --cover,
// every feature must have appeared in a case that was compared. With --automatic, the autoscheduler
// makes or fills in every schedule. With --contractions, the programs are products, convolutions
// and poolings. With --iterations, they repeat a step. With --c, such as --c "cc -O2", the C source
// is compiled and compared. With --target, every program runs on that one.

#include <fmt/format.h>
#include <fmt/os.h>

#include <charconv>
#include <cstdlib>
#include <map>
#include <utility>

#include "fuzz/coverage.h"
#include "fuzz/shrink.h"

namespace tilewright::core::fuzz {
namespace {

struct Options {
    uint64_t first = 1;
    uint64_t count = 100;
    /// For each program, each of another size.
    int calls = 20;
    std::string file;
    bool must_cover = false;
    bool is_automatic = false;
    bool has_contractions = false;
    bool has_iterations = false;
    /// Shrinking is slow, and later failures tend to repeat the first.
    std::optional<uint64_t> most_shrunk;
    std::string folder;
    std::string c_compiler;
    std::optional<Target> target;
};

uint64_t number(std::string_view text) {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (end == text.end() && error == std::errc()) return value;
    throw std::invalid_argument(
        "usage: tilewright_fuzz (FIRST_SEED COUNT | FILE.tw) [--calls N] [--cover] [--automatic] "
        "[--contractions] [--iterations] [--c COMPILER] [--target TARGET] [--shrink N] [--save "
        "FOLDER]");
}

Options read_options(std::span<char* const> words) {
    Options options;
    bool has_first = false;
    for (size_t i = 0; i < words.size(); ++i) {
        const std::string_view word = words[i];
        if (word == "--cover") {
            options.must_cover = true;
        } else if (word == "--automatic") {
            options.is_automatic = true;
        } else if (word == "--contractions") {
            options.has_contractions = true;
        } else if (word == "--iterations") {
            options.has_iterations = true;
        } else if (word == "--calls" && i + 1 < words.size()) {
            options.calls = static_cast<int>(std::clamp<uint64_t>(number(words[++i]), 1, 1000));
        } else if (word == "--shrink" && i + 1 < words.size()) {
            options.most_shrunk = number(words[++i]);
        } else if (word == "--c" && i + 1 < words.size()) {
            options.c_compiler = words[++i];
        } else if (word == "--target" && i + 1 < words.size()) {
            options.target = Target(words[++i]);
        } else if (word == "--save" && i + 1 < words.size()) {
            options.folder = words[++i];
        } else if (word.ends_with(".tw")) {
            options.file = word;
        } else {
            (std::exchange(has_first, true) ? options.count : options.first) = number(word);
        }
    }
    return options;
}

struct Tally {
    std::map<Verdict, int> programs;
    int automatic = 0;
    int padded = 0;
    int bugs = 0;
    CallCounts calls;
    /// The compared cases in which each feature appeared.
    std::map<std::string_view, int> features;
    Acceptances acceptances;

    void add(const Trial& trial, const Outcome& outcome) {
        ++programs[outcome.verdict];
        automatic += static_cast<int>(trial.is_automatic());
        padded += static_cast<int>(outcome.is_padded);
        bugs += static_cast<int>(outcome.is_bug());
        using C = CallCounts;
        for (const auto count :
             {&C::compared, &C::empty, &C::asserted, &C::too_large, &C::skipped}) {
            calls.*count += outcome.calls.*count;
        }
        for (const std::string_view name : features_of(trial))
            features[name] += outcome.calls.compared - outcome.calls.empty;
        for (const auto& [name, count] : trial.acceptances) {
            acceptances[name].tried += count.tried;
            acceptances[name].taken += count.taken;
        }
    }
};

/// Returns whether the compiler took most of the directives of each kind.
bool summarize(const Acceptances& acceptances) {
    bool takes_most = true;
    for (const auto& [name, count] : acceptances) {
        fmt::print("# {}: {} of {} accepted\n", name, count.taken, count.tried);
        takes_most &= count.tried < 20 || 2 * count.taken > count.tried;
    }
    return takes_most;
}

/// Returns whether enough was compared.
bool summarize(Tally& tally, const Options& options) {
    std::vector<std::string> counts;
    std::vector<std::string_view> missing;
    for (const std::string_view name : all_features()) {
        if (tally.features[name] == 0) missing.push_back(name);
        if (tally.features[name] > 0 || !options.has_contractions)
            counts.push_back(fmt::format("{} {}", name, tally.features[name]));
    }
    const CallCounts& calls = tally.calls;
    fmt::print("# compared cases with each feature: {}\n", fmt::join(counts, ", "));
    fmt::print(
        "# {} programs, under {} random and {} automatic schedules: {} agree, {} refused, {} timed "
        "out, {} fail ({} by hanging)\n",
        options.count, options.count - tally.automatic, tally.automatic,
        tally.programs[Verdict::agrees], tally.programs[Verdict::illegal],
        tally.programs[Verdict::too_slow], tally.bugs, tally.programs[Verdict::hangs]);
    fmt::print(
        "# {} cases compared ({} with empty outputs); {} refused by an assertion, {} too large, {} "
        "skipped as slow\n",
        calls.compared, calls.empty, calls.asserted, calls.too_large, calls.skipped);
    fmt::print("# {} schedules pad a loop\n", tally.padded);
    const bool takes_most = summarize(tally.acceptances);
    if (options.has_contractions && options.count > 10 &&
        std::cmp_less(tally.padded, options.count / 4)) {
        fmt::print("# too few were scheduled as contractions\n");
        return false;
    }
    if (options.must_cover && !missing.empty()) {
        fmt::print("# never compared: {}\n", fmt::join(missing, ", "));
        return false;
    }
    // A compiler that refused everything would never be wrong.
    const uint64_t stopped = tally.programs[Verdict::illegal] + tally.programs[Verdict::too_slow];
    const bool is_vacuous =
        options.count > 20 && (!takes_most || stopped > options.count / 8 ||
                               calls.asserted + calls.too_large > calls.compared / 4);
    if (is_vacuous) fmt::print("# too much was refused\n");
    return !is_vacuous;
}

std::string shrunk(Trial trial, const Outcome& outcome) {
    // Each check of a hang would take minutes.
    if (outcome.verdict == Verdict::hangs) {
        trial.calls = {trial.calls[outcome.call_index]};
        return to_string(outcome) + to_string(trial);
    }
    trial.calls.resize(outcome.call_index + 1);
    Outcome last = outcome;
    trial = shrink(std::move(trial), [&](const Trial& smaller) {
        const Outcome other = check(smaller);
        if (other.verdict != outcome.verdict || other.phase != outcome.phase) return false;
        last = other;
        return true;
    });
    return to_string(last) + to_string(trial);
}

void report(uint64_t seed, const Trial& trial, const Outcome& outcome, bool shrinks,
            const Options& options) {
    const std::string_view problem = outcome.problem.data();
    if (outcome.verdict != Verdict::agrees) {
        fmt::print("# seed {} {} after {} good calls: {}\n", seed,
                   outcome.is_bug()                      ? "FAILS"
                   : outcome.verdict == Verdict::illegal ? "is refused"
                                                         : "times out",
                   outcome.calls.compared, problem.substr(0, problem.find('\n')));
    }
    if (!shrinks && options.count != 1) return;
    const std::string text =
        shrinks ? shrunk(trial, outcome) : to_string(outcome) + to_string(trial);
    if (options.folder.empty()) return fmt::print("{}\n", text);
    fmt::output_file(fmt::format("{}/{}.tw", options.folder, seed)).print("{}", text);
}

bool run_seeds(const Options& options) {
    Tally tally;
    for (uint64_t seed = options.first; seed < options.first + options.count; ++seed) {
        try {
            const auto make = options.has_contractions ? random_contraction_trial
                              : options.has_iterations ? random_iteration_trial
                                                       : random_trial;
            Trial trial = make(seed, options.calls, options.is_automatic);
            trial.c_compiler = options.c_compiler;
            if (options.target) retarget(trial, *options.target, seed);
            // C source runs its schedule only on dense rows.
            if (!trial.c_compiler.empty() && seed % 4 != 0) trial.layout_seed = 0;
            const Outcome outcome = check(trial);
            const bool shrinks =
                outcome.is_bug() && std::cmp_less(tally.bugs, options.most_shrunk.value_or(3));
            tally.add(trial, outcome);
            report(seed, trial, outcome, shrinks, options);
            std::fflush(stdout);
        } catch (const std::exception& error) {
            fmt::print("# seed {} FAILS to be made or shrunk: {}\n", seed, error.what());
            ++tally.bugs;
        }
    }
    return summarize(tally, options) && tally.bugs == 0;
}

bool run_file(const Options& options) {
    const Trial trial = read_trial(options.file);
    const Outcome outcome = check(trial);
    const bool shrinks = outcome.is_bug() && options.most_shrunk.value_or(0) > 0;
    fmt::print("{}", shrinks ? shrunk(trial, outcome) : to_string(outcome));
    return outcome.verdict == Verdict::agrees;
}

}  // namespace
}  // namespace tilewright::core::fuzz

int main(int argc, char** argv) try {
    using namespace tilewright::core::fuzz;
    const Options options = read_options({argv + 1, argv + argc});
    // Automatic schedules follow the number of threads, and races need more than one.
    setenv("TILEWRIGHT_NUM_THREADS", "3", 0);
    return (options.file.empty() ? run_seeds(options) : run_file(options)) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
