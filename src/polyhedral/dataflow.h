// Which write each read of one array sees.
#pragma once

#include "polyhedral/band_search.h"

namespace tilewright::core {

struct Touch {
    InstanceSet instances;
    /// Indices of the iterators. Touches happen in the lexicographic order of their times, which
    /// are all equally long.
    std::vector<Expr> time;
    std::vector<Expr> element;
};

struct Dataflow {
    /// From writes to reads.
    std::vector<Precedence> flows;
    /// By read: whether it may see what the array held before.
    std::vector<bool> is_exposed;
    /// By write: the instances whose values are there at the end.
    std::vector<IntegerSet> survivors;
};

Dataflow find_dataflow(std::span<const Touch> writes, std::span<const Touch> reads);

}  // namespace tilewright::core
