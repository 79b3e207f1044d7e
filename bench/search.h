// The autoscheduler by itself, which the public API runs only as a part of compiling.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "suite.h"

namespace bench {

struct Buffers;

struct SearchCost {
    double seconds = 0;
    /// The most that was resident in a process that only defined the pipeline and searched.
    int64_t peak_bytes = 0;
};

/// It needs a process that has started no thread and holds no buffers.
SearchCost measure_search(const Benchmark& benchmark, const Target& target);

struct Finalist {
    double predicted_seconds = 0;
    /// Fills the output.
    std::function<void()> run;
};

/// Up to `count` schedules. The first is the one that the autoscheduler chooses.
std::vector<Finalist> compile_finalists(const Benchmark& benchmark, const Buffers& buffers,
                                        const Target& target, int count);

}  // namespace bench
