#pragma once

#include <optional>
#include <string>

#include "contest.h"

namespace bench {

/// The faster peer's time over an entry's: best against best, and median against median.
struct SpeedUp {
    double best = 0;
    double median = 0;
};

/// There is none unless the entry and a peer were both timed.
std::optional<SpeedUp> speed_up(const Result& result, const Entry& entry);

/// A table of the contestants, then the figures of the pipeline. docs/performance.md explains it.
std::string report(const Result& result);

}  // namespace bench
