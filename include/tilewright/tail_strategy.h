#pragma once

#include <cstdint>

namespace tilewright {

/// How a split handles an extent that its factor does not divide. Each works at every extent.
enum class TailStrategy : uint8_t {
    /// `ShiftInwards` where the inner loop is vectorised or unrolled, else `GuardWithIf`.
    Auto,
    /// The last tile is whole. It would reach past the region, so it is shifted inwards too.
    RoundUp,
    /// The last tile is short.
    GuardWithIf,
    /// The last tile overlaps the one before it.
    ShiftInwards,
};

}  // namespace tilewright
