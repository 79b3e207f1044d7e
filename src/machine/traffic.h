#pragma once

#include <cmath>
#include <vector>

#include "machine/machine.h"

namespace tilewright::core {

/// The bytes of one array that a tile touches, as it sweeps a window along in steps.
struct Sweep {
    /// Touched by one step.
    double window = 0;
    /// Touched by the whole tile, counting each byte once.
    double distinct = 0;
    /// The array's size if it outlives the tile, which decides the level that it lives in. 0 for a
    /// buffer of the tile's own, which moves only if the tile's windows do not fit together.
    double resident = 0;
    /// How often each byte crosses: twice for a write that first reads its cache line.
    double passes = 1;
    /// The bytes of all the tile's loads, which is less than its windows where those are sparse.
    double loaded = INFINITY;
    /// Of a buffer of the tile's own: what is written before any of it is read.
    double filled = 0;
};

struct Traffic {
    double bytes = 0;
    double cycles = 0;
};

/// The share of reuses that miss, which rises from none to all as the data outgrows the cache.
double miss_rate(double bytes, double capacity);

/// For each cache, what one tile of `steps` steps moves in and out of it.
/// Windows that fit a cache together are fetched once, and those that do not, at every step.
std::vector<Traffic> traffic_of(const Machine& machine, const std::vector<Sweep>& sweeps,
                                double steps);

}  // namespace tilewright::core
