#pragma once

#include "ir/interval.h"
#include "schedule/tree.h"

namespace tilewright::core {

/// A loop as it is emitted.
struct PlannedLoop {
    Loop loop;
    /// Set for a vector loop that takes a cut axis as a whole.
    std::optional<int> width = {};
};

/// Joins the two halves of `vectorize(x, 8)` into one loop over all of x, where only unrolled loops
/// lie between them. Its borders and its tail can then be cut at any element.
std::vector<PlannedLoop> plan_band(const Band& band, const Tiling& tiling,
                                   const Definition& definition);

/// The cut axes whose tiles are the vectors or unrolled copies of a definition, if it computes
/// other stages within the loops `body`.
std::vector<int> register_tiles(const Tree& body, const Tiling& tiling,
                                const Definition& definition);

/// The most iterations of a vector or unrolled loop. Refuses one that may be long.
int constant_width(const Loop& loop, const Interval& bounds, const Tiling& tiling,
                   std::string_view owner);

/// Counts the copies of a statement that the vector and unrolled loops around it make.
struct Copies {
    int unrolled = 1;
    int all = 1;

    /// The count within one more loop. Refuses so many that LLVM would take many seconds.
    Copies within(const Loop& loop, int width, std::string_view owner) const;
};

}  // namespace tilewright::core
