#pragma once

#include <cstdint>
#include <vector>

#include "tilewright/target.h"

namespace tilewright::core {

constexpr int cache_line_bytes = 64;
/// Past this stride most of a dense load is wasted, and a gather does as well as a shuffle.
constexpr int widest_shuffled_stride = 8;

struct MemoryLevel {
    /// The bytes that one core can count on; a shared level is divided among the cores.
    double capacity = 0;
    /// Bytes per cycle that one core moves between this level and the next, when all cores do.
    double fill_rate = 0;
};

/// What the cost model and the lowering know of the hardware.
struct Machine {
    int cores = 1;
    int vector_bytes = 16;
    /// Innermost first. Main memory lies behind the last.
    std::vector<MemoryLevel> caches;

    /// An array of this size or more, written once, would only flush the caches for nothing.
    int64_t streaming_bytes() const;
};

/// This computer, running code for `target` on `cores` threads.
Machine host_machine(const Target& target, int cores);

}  // namespace tilewright::core
