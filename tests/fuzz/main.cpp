// Runs random pipelines under random schedules at awkward sizes, against the interpreter.
//
//   tilewright_fuzz [first seed] [count]
//
// Each failure is shrunk, and printed as a `.tw` file. A single seed is printed in any case.

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <map>

#include "fuzz/shrink.h"

namespace tilewright::core::fuzz {
namespace {

/// Shrinking is slow, and later failures tend to repeat the first.
constexpr int most_shrunk = 3;

bool run(uint64_t first, uint64_t count) {
    std::map<Verdict, uint64_t> cases;
    int compared = 0;
    int refused = 0;
    int bugs = 0;
    for (uint64_t seed = first; seed < first + count; ++seed) {
        Case c = random_case(seed);
        Outcome outcome = check(c);
        ++cases[outcome.verdict];
        compared += outcome.compared;
        refused += outcome.refused;
        if (outcome.is_bug() && bugs++ < most_shrunk) {
            c = shrink(c, outcome.verdict);
            fmt::print("# seed {} FAILS\n{}{}\n", seed, to_string(check(c)), to_string(c));
        } else if (count == 1) {
            fmt::print("{}{}\n", to_string(outcome), to_string(c));
        } else if (outcome.verdict != Verdict::agrees) {
            const std::string_view problem = outcome.problem.data();
            fmt::print("# seed {} {} after {} good calls: {}\n", seed,
                       outcome.is_bug() ? "FAILS" : "stops", outcome.compared,
                       problem.substr(0, problem.find('\n')));
        }
        std::fflush(stdout);
    }
    fmt::print("# {} cases: {} agree, {} illegal, {} too slow, {} fail\n", count,
               cases[Verdict::agrees], cases[Verdict::illegal], cases[Verdict::too_slow], bugs);
    fmt::print("# {} calls compared, {} refused as too large\n", compared, refused);
    // A compiler that refused everything would never be wrong.
    const bool is_vacuous =
        count > 20 && (cases[Verdict::illegal] > count / 4 || refused > compared / 4);
    if (is_vacuous) fmt::print("# too much was refused\n");
    return bugs == 0 && !is_vacuous;
}

}  // namespace
}  // namespace tilewright::core::fuzz

int main(int argc, char** argv) try {
    uint64_t numbers[] = {1, 100};
    for (int i = 1; i < argc; ++i) {
        const std::string_view text = argv[i];
        if (i <= 2) {
            const auto [end, error] = std::from_chars(text.begin(), text.end(), numbers[i - 1]);
            if (end == text.end() && error == std::errc()) continue;
        }
        std::fputs("usage: tilewright_fuzz [first seed] [count]\n", stderr);
        return 2;
    }
    // Automatic schedules follow the number of threads, and races need more than one.
    setenv("TILEWRIGHT_NUM_THREADS", "3", 0);
    return tilewright::core::fuzz::run(numbers[0], numbers[1]) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "cannot make or shrink a case: %s\n", error.what());
    return 1;
}
