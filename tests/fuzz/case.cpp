#include "fuzz/case.h"

#include <fmt/format.h>

#include "fuzz/pipelines.h"
#include "fuzz/schedules.h"

namespace tilewright::core::fuzz {
namespace {

constexpr int calls_per_case = 16;

int random_extent(Random& random, int most) {
    if (random.percent(2)) return 0;
    if (random.percent(25)) return random.between(1, std::min(most, 5));
    const int near_vectors = random.pick({4, 8, 16, 32, 64, 128, 192, 256}) + random.pick({0, 1});
    if (near_vectors <= most && random.percent(50)) return near_vectors - random.pick({0, 1});
    return random.between(1, most);
}

int random_min(Random& random, int extent) {
    if (random.percent(45)) return 0;
    if (random.percent(98)) return random.between(-20, 20);
    return random.pick({-1000, 250, 32760, INT32_MIN, INT32_MAX - extent});
}

/// Of at most `points` points. One dimension, usually the first, has the first pick of them.
Shape random_shape(Random& random, int rank, int points) {
    Shape shape(rank);
    const int first = random.percent(75) ? 0 : random.between(0, 2);
    for (int i = 0; i < rank; ++i) {
        const int extent = random_extent(random, std::min(points, i == 0 ? 600 : 40));
        shape[(first + i) % rank] = {random_min(random, extent), extent};
        points /= std::max(extent, 1);
    }
    return shape;
}

Target random_target(Random& random) {
    const Target host = get_host_target();
    Target target = random.pick({Target("x86-64-linux"), Target("x86-64-linux-avx2"), host});
    if (!host.has_feature(Target::AVX2)) target = host;
    return random.percent(30) ? target.with_feature(Target::StrictFloat) : target;
}

}  // namespace

Case random_case(uint64_t seed) {
    Random random(seed);
    Case c{parse_text(random_pipeline(random), "fuzz.tw"), {}, random_target(random)};
    if (random.percent(75)) c.source.directives = random_schedule(c.source.program, random);
    if (random.percent(50)) c.layout_seed = random.bits();
    if (random.percent(60)) c.cache_bytes = random.pick({16, 16, 256, 4096});
    c.compares_refusals = random.percent(10);
    const int rank = c.source.program.outputs()[0]->rank();
    // Small calls come first, since some schedules recompute too much to finish a large one.
    for (int i = 1; i <= calls_per_case; ++i) {
        c.calls.push_back({random_shape(random, rank, i * i * i), random.bits()});
    }
    return c;
}

std::string to_string(const Case& c) {
    std::string text = fmt::format(
        "# target {}, layout seed {}, {}\n", c.target.to_string(), c.layout_seed,
        c.cache_bytes ? fmt::format("caches of {} bytes", *c.cache_bytes) : "the host's caches");
    for (const Call& call : c.calls) {
        text += "# call {{";
        for (const auto& [min, extent] : call.output)
            text += fmt::format("{{{}, {}}}, ", min, extent);
        text += fmt::format("}}, {}U}}\n", call.seed);
    }
    return text + print_text(c.source.program, c.source.directives);
}

}  // namespace tilewright::core::fuzz
