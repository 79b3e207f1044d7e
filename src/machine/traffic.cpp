#include "machine/traffic.h"

#include <algorithm>

namespace tilewright::core {
namespace {

/// A cache is not a scratchpad: conflicts start to evict data when it is about this full.
constexpr double usable_share = 0.5;

/// The share of reuses that miss, which rises from none to all as the data outgrows the cache.
double miss_rate(double bytes, double capacity) {
    return std::clamp(((bytes / capacity) - usable_share) / (2 * (1 - usable_share)), 0.0, 1.0);
}

}  // namespace

std::vector<double> traffic_cycles(const Machine& machine, const std::vector<Sweep>& sweeps,
                                   double steps) {
    double working_set = 0;
    double resident = 0;
    for (const Sweep& sweep : sweeps) {
        working_set += sweep.window;
        resident += sweep.resident;
    }
    std::vector<double> cycles;
    for (const MemoryLevel& cache : machine.caches) {
        const double cold = miss_rate(resident / machine.cores, cache.capacity);
        const double evicted = miss_rate(working_set, cache.capacity);
        double bytes = 0;
        for (const Sweep& sweep : sweeps) {
            const double first_touches = sweep.distinct * sweep.passes;
            const double touches = std::min(sweep.window * steps, sweep.distinct + sweep.loaded);
            const double reuses = std::max(touches - sweep.distinct, 0.0);
            const double spilled = std::max(evicted, miss_rate(sweep.filled, cache.capacity));
            bytes += (first_touches * (sweep.resident > 0 ? cold : spilled)) + (reuses * evicted);
        }
        cycles.push_back(bytes / cache.fill_rate);
    }
    return cycles;
}

}  // namespace tilewright::core
