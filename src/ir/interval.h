#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// Symbolic bounds, both ends included. An integer's ends are indices, and a float's are floats of
/// its type. An end is missing where nothing is known, which happens only to floats and to integers
/// of 64 bits.
struct Interval {
    Expr lo;
    Expr hi;
    /// Floats only: the ends hold if this condition does; without one they always hold.
    Expr valid = {};
    /// Floats only: the value may also be NaN.
    bool maybe_nan = false;

    bool is_point() const { return lo && lo == hi && !valid && !maybe_nan; }
    Expr extent() const;
    bool operator==(const Interval&) const = default;
};

/// An interval for each dimension.
using Box = std::vector<Interval>;

/// The smallest interval around two integer intervals.
Interval hull(const Interval& a, const Interval& b);

/// Bounds expressions over ranges of their variables. The bounds respect wrapping and NaN. Those of
/// a quasi-affine index never grow when the ranges shrink: a tile needs nothing that the whole does
/// not.
class IntervalAnalysis {
public:
    using Scope = std::unordered_map<Expr, Interval>;
    /// Bounds the value of a `Call`. It gives nothing where only the type does.
    using Reads =
        std::function<std::optional<Interval>(const Expr& call, IntervalAnalysis& caller)>;

    /// Variables that are not in `scope` stand for themselves.
    explicit IntervalAnalysis(Scope scope, Reads reads = {})
        : known_(std::move(scope)), reads_(std::move(reads)) {}

    const Interval& operator()(const Expr& e);

private:
    Interval derive(const Expr& e);

    Scope known_;
    Reads reads_;
};

}  // namespace tilewright::core
