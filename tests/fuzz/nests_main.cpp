// Optimises random C loop nests, and compares them bit for bit with their originals.
//
//   tilewright_fuzz_nests FIRST_SEED COUNT [COMPILER]
//
// A failure prints its nest, and so does a run of one seed.
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cmath>

#include "frontend/c/optimize.h"
#include "fuzz/load_c.h"
#include "fuzz/nests.h"
#include "machine/machine_description.h"

namespace tilewright::core::fuzz {
namespace {

using NestFunction = void (*)(int, int, int, int, void*, void*, void*, void*, void*);

/// The five arrays lie side by side, so that a stray write changes one of them.
template <typename T>
std::vector<T> result_of(NestFunction kernel, int n, int m, int steps, bool overlaps) {
    const int p = std::max(n, 0) + m + nest_margin;
    const auto square = static_cast<size_t>(p) * p;
    std::vector<T> memory((3 * square) + (3 * static_cast<size_t>(p)));
    Random random(p);
    for (T& value : memory)
        value = static_cast<T>(random.between(0, 200)) / (T(1) / 2 > 0 ? 97 : 1);
    T* const start = memory.data();
    kernel(n, m, steps, p, start, overlaps ? start + 1 : start + square, start + (2 * square),
           start + (3 * square), start + (3 * square) + p);
    return memory;
}

template <typename T>
void compare_nests(NestFunction original, NestFunction optimized, Random& random) {
    for (const int most : {0, 1, 2, 5, 9, 20, 40, 75, 140}) {
        const int n = random.between(most / 2, most) - (most == 0 ? 1 : 0);
        const int m = random.between(most / 2, most + 1);
        const int steps = random.between(0, 12);
        const bool overlaps = random.percent(10);
        // The sign of a NaN depends on the order of a sum's two operands, which C leaves open.
        const auto is_same = [](T a, T b) {
            return std::bit_cast<std::array<char, sizeof(T)>>(a) ==
                       std::bit_cast<std::array<char, sizeof(T)>>(b) ||
                   (std::isnan(a) && std::isnan(b));
        };
        if (!std::ranges::equal(result_of<T>(original, n, m, steps, overlaps),
                                result_of<T>(optimized, n, m, steps, overlaps), is_same)) {
            throw std::runtime_error(
                fmt::format("the results differ at n = {}, m = {}, steps = {}", n, m, steps));
        }
    }
}

/// Gives whether the nest was rewritten. Integers may be reordered at will, and floats not at all.
bool check_nest(uint64_t seed, const std::string& compiler, std::string& log) {
    Random random(seed);
    const bool is_float = random.percent(30);
    const std::string text = random_nest(is_float ? "double" : "unsigned", random);
    RegionOptions options{find_machine(random.pick({"server-64-avx512", "laptop-4-avx2"})),
                          is_float};
    options.least_accesses = 0;
    for (int sides = random.pick({0, 3, 3}); sides > 0; --sides)
        options.tile_sizes.push_back(random.pick({2, 3, 4, 7, 16, 32}));
    log = fmt::format("// tiles: {}\n{}", fmt::join(options.tile_sizes, ","), text);
    const OptimizedC result = optimize_c({"nest.c", text}, options);
    log += fmt::format("// {}\n", fmt::join(result.remarks, "\n// "));
    if (result.text == text) return false;
    void* library = load_c(
        fmt::format("{}\n#define kernel original\n#define T U\n{}", result.text, text), compiler,
        "-ffp-contract=off -Wno-tautological-compare -Wno-unknown-pragmas -Wno-self-assign");
    const auto find = [&](const char* name) {
        return reinterpret_cast<NestFunction>(dlsym(library, name));
    };
    (is_float ? compare_nests<double> : compare_nests<unsigned>)(find("original"), find("kernel"),
                                                                 random);
    return true;
}

}  // namespace
}  // namespace tilewright::core::fuzz

int main(int argc, char** argv) try {
    if (argc < 3 || argc > 4)
        throw std::invalid_argument("usage: tilewright_fuzz_nests FIRST_SEED COUNT [COMPILER]");
    // Three threads divide nothing evenly, and must not spin on fewer cores.
    setenv("OMP_NUM_THREADS", "3", 0);
    setenv("OMP_WAIT_POLICY", "passive", 0);
    const uint64_t first = std::stoull(argv[1]);
    const uint64_t count = std::stoull(argv[2]);
    const std::string compiler = argc > 3 ? argv[3] : "cc -O1 -march=native -fopenmp";
    uint64_t rewritten = 0;
    uint64_t failures = 0;
    for (uint64_t seed = first; seed < first + count; ++seed) {
        std::string log;
        try {
            rewritten += tilewright::core::fuzz::check_nest(seed, compiler, log) ? 1 : 0;
            if (count == 1) fmt::print("{}", log);
        } catch (const std::exception& error) {
            ++failures;
            fmt::print("seed {}: {:.600}\n{}\n", seed, error.what(), log);
        }
        std::fflush(stdout);
    }
    fmt::print("{} nests, {} rewritten, {} failed\n", count, rewritten, failures);
    // A run that rewrites few nests shows nothing.
    return failures == 0 && 3 * rewritten + 1 >= count ? 0 : 1;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
}
