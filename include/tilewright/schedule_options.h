#pragma once

#include <cstdint>

namespace tilewright {

/// How a split handles an extent that its factor does not divide. Each works at every extent. An
/// update must not run twice, so its last tile is always short.
enum class TailStrategy : uint8_t {
    /// `ShiftInwards` where the inner loop is vectorised or unrolled, else `GuardWithIf`.
    Auto,
    /// The last tile is whole. It would reach past the region, so it is shifted inwards too.
    RoundUp,
    /// The last tile is short.
    GuardWithIf,
    /// The last tile overlaps the one before it.
    ShiftInwards,
    /// These three are `GuardWithIf`.
    Predicate,
    PredicateLoads,
    PredicateStores,
    /// These two are `ShiftInwards`.
    ShiftInwardsAndBlend,
    RoundUpAndBlend,
};

/// Whether a loop is cut so that its middle part needs no clamps.
enum class Partition : uint8_t {
    /// Innermost loops are, unless they are short.
    Auto,
    Never,
    Always,
};

/// Where a stage is stored.
enum class MemoryType : uint8_t {
    /// On the stack if it is known to be small, else on the heap.
    Auto,
    Heap,
    /// These two allow more on the stack. What is not known to fit goes on the heap.
    Stack,
    Register,
    /// The rest belong to other hardware, and are refused.
    GPUShared,
    GPUTexture,
    LockedCache,
    VTCM,
    AMXTile,
};

/// Which iterations of two loops run together under `compute_with`.
enum class LoopAlignStrategy : uint8_t {
    AlignStart,
    AlignEnd,
    /// These two pair equal values of the loops' variables.
    NoAlign,
    Auto,
};

/// Accepted and ignored: a prefetch never faults.
enum class PrefetchBoundStrategy : uint8_t { Clamp, GuardWithIf, NonFaulting };

}  // namespace tilewright
