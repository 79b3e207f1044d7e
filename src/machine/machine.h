#pragma once

#include <cstdint>
#include <string>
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
    int vector_registers = 16;
    /// Whether one instruction picks any bytes of two whole registers.
    bool has_byte_permutes = false;
    /// Turns cycles into time.
    double gigahertz = 3.3;
    std::string name = {};
    /// The bytes of vectors that one core multiplies and adds in a cycle, and the cycles that a
    /// result takes. Together they give the accumulators that keep it busy.
    double multiply_add_bytes = 64;
    int multiply_add_latency = 4;
    /// Whether one instruction adds four products of u8 and i8 into each i32 lane.
    bool has_dot_products = false;
    Target::Arch arch = Target::X86;
    /// Otherwise LLVM chooses the vector instructions alone.
    bool selects_instructions = true;

    /// Whether one instruction loads or stores only some lanes of a vector of such elements.
    bool has_masks(int element_bytes) const;

    /// How many elements of this size one instruction chooses among. 0 if there is none.
    int permuted_entries(int element_bytes) const;
    /// The longest table that is faster to search with permutes than to gather from.
    int largest_table(int element_bytes) const;

    /// One core's share of the second cache, or of the first if that is the only one.
    double second_cache_bytes() const;
    /// An array of this size or more, written once, would only flush the caches for nothing.
    int64_t streaming_bytes() const;
};

/// This computer, running code for `target` on `cores` threads. For a foreign target, the built-in
/// machine of its architecture.
Machine host_machine(const Target& target, int cores);

}  // namespace tilewright::core
