// Time stepping: stencil3d through `iterate`, against as many separate calls that swap two buffers.
//
//   bench_iterate [SIDE [STEPS]]
#include <fmt/format.h>

#include <cstring>
#include <random>
#include <string>

#include "machine.h"
#include "pipelines/stencil3d.h"
#include "timing.h"

namespace bench {
namespace {

constexpr Budget stepping_budget{.seconds = 10, .fewest_rounds = 3, .seconds_each = 60};

Buffer<float> random_volume(int side) {
    std::minstd_rand engine(side);
    std::uniform_real_distribution<float> uniform;
    Buffer<float> volume(side, side, side);
    std::generate_n(volume.data(), volume.number_of_elements(), [&] { return uniform(engine); });
    return volume;
}

/// Whether the two give the same bits.
bool compare_stepping(int side, int steps) {
    ImageParam input(Float(32), 3, "input");
    Param<int> count("count");
    const Func step = stencil3d(input);
    const Callable single = Func(step).compile_to_callable({input});
    const Callable all = iterate(step, count).compile_to_callable({input, count});

    const Buffer<float> first = random_volume(side);
    const Buffer<float> levels[] = {first.copy(), first.copy()};
    const Buffer<float> last(side, side, side);
    const auto separately = [&] {
        for (int i = 0; i < steps; ++i) single(i == 0 ? first : levels[i % 2], levels[1 - (i % 2)]);
    };
    const auto together = [&] { all(first, steps, last); };
    separately();
    together();
    if (std::memcmp(last.data(), levels[steps % 2].data(), last.size_in_bytes()) != 0) return false;

    const std::vector<Timing> times = time_interleaved({separately, together}, stepping_budget);
    fmt::print("{} steps of stencil3d at {}^3, on {} cores of {}\n\n", steps, side, core_count(),
               cpu_name());
    fmt::print("| | Best ms | Median ms |\n|---|--:|--:|\n");
    for (const int i : {0, 1}) {
        fmt::print("| {} | {:.1f} | {:.1f} |\n", i == 0 ? "Separate calls" : "`iterate`",
                   1e3 * times[i].best_seconds, 1e3 * times[i].median_seconds);
    }
    fmt::print("| Speed-up | {:.2f} | {:.2f} |\n", times[0].best_seconds / times[1].best_seconds,
               times[0].median_seconds / times[1].median_seconds);
    return true;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
    const int side = argc > 1 ? std::stoi(argv[1]) : 512;
    const int steps = argc > 2 ? std::stoi(argv[2]) : 50;
    if (argc > 3 || side < 2 || steps < 1)
        throw std::invalid_argument("usage: bench_iterate [SIDE [STEPS]], from 2 and from 1");
    if (bench::compare_stepping(side, steps)) return 0;
    throw std::runtime_error("`iterate` and the separate calls give different results");
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
