#include "machine/traffic.h"

#include <algorithm>

namespace tilewright::core {
namespace {

/// A cache is not a scratchpad: conflicts start to evict data when it is about this full.
constexpr double usable_share = 0.5;
/// A window's rows are too many and too short for the prefetchers, so they come back more slowly
/// than new data streams in.
constexpr double revisit_cost = 2;
/// Other programs share the last cache, and a schedule also serves `most_growth` times the points.
/// So this share of what only just fits there is priced as if it did not.
constexpr double doubt_of_last_cache = 0.3;
constexpr double most_growth = 10;

}  // namespace

double miss_rate(double bytes, double capacity) {
    return std::clamp(((bytes / capacity) - usable_share) / (2 * (1 - usable_share)), 0.0, 1.0);
}

std::vector<Traffic> traffic_of(const Machine& machine, const std::vector<Sweep>& sweeps,
                                double steps) {
    double working_set = 0;
    double resident = 0;
    for (const Sweep& sweep : sweeps) {
        working_set += sweep.window;
        resident += sweep.resident / machine.cores;
    }
    std::vector<Traffic> levels;
    levels.reserve(machine.caches.size());
    for (const MemoryLevel& cache : machine.caches) {
        const double doubt = &cache == &machine.caches.back() ? doubt_of_last_cache : 0;
        const double evicted = miss_rate(working_set, cache.capacity);
        // Rows, and so windows, grow with the square root of an image's points.
        const double doubted =
            evicted +
            (doubt * (miss_rate(std::sqrt(most_growth) * working_set, cache.capacity) - evicted));
        double bytes = 0;
        double priced = 0;
        for (const Sweep& sweep : sweeps) {
            const double held = sweep.resident > 0 ? resident : std::max(working_set, sweep.filled);
            const double cold = miss_rate(held, cache.capacity);
            const double at_risk = doubt * (miss_rate(most_growth * held, cache.capacity) - cold);
            const double first_touches = sweep.distinct * sweep.passes;
            const double touches = std::min(sweep.window * steps, sweep.distinct + sweep.loaded);
            const double revisits = std::max(touches - sweep.distinct, 0.0);
            bytes += (first_touches * cold) + (revisits * evicted);
            priced += (first_touches * (cold + at_risk)) + (revisits * doubted * revisit_cost);
        }
        levels.push_back({bytes, priced / cache.fill_rate});
    }
    return levels;
}

}  // namespace tilewright::core
