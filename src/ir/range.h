#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "ir/scalar.h"

namespace tilewright::core {

/// Constant bounds on an integer value. Both ends are included.
struct Range {
    Wide lo = 0;
    Wide hi = 0;

    bool contains(const Range& other) const { return lo <= other.lo && other.hi <= hi; }
    bool operator==(const Range&) const = default;
};

/// Every value of an integer type.
Range range_of(Type type);

/// The integers that a type holds with no gaps.
Range exact_integers(Type type);

inline Range hull(const Range& a, const Range& b) {
    return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}

/// Bounds on an integer operation's result before it wraps into its type, where any are known.
std::optional<Range> exact_range(Op op, std::span<const Range> operands);

}  // namespace tilewright::core
