#pragma once

#include <string>

#include "program/program.h"

namespace tilewright::core {

/// What algebra allows to be done with the iterations of an update that write one element.
///
/// The order of a floating-point sum or product changes its rounding, and that of a minimum or
/// maximum changes which zero it gives. Both are allowed unless the update is strict.
struct Reduction {
    /// Runs of iterations may be reduced on their own, and the partial results merged in order.
    bool is_associative = false;
    /// It is associative, and the iterations may also run in any order.
    bool is_commutative = false;
    /// Completes "the update ...", unless it is commutative.
    std::string obstacle = {};
    /// `min(so_far, v)` takes a NaN `v` and then drops it, with all that came before. It counts as
    /// commutative, which it is on data without NaN. `min(v, so_far)` passes over a NaN.
    bool is_upset_by_nan = false;

    // The rest are for an associative update.

    /// The partial result of no iterations. After the stage's own components it may have bools that
    /// say whether one has been written.
    std::vector<Expr> identity = {};
    /// In terms of placeholders, which the functions below fill.
    std::vector<Expr> step = {};
    std::vector<Expr> merged = {};

    /// The value of the partial result `held` after one more iteration.
    Expr advance(const std::vector<Expr>& held) const;
    /// The stage's value `held` after the iterations that gave `partial`.
    Expr merge(const std::vector<Expr>& held, const std::vector<Expr>& partial) const;
};

/// Knows, for each component: sums, differences, products, min, max, and, or, xor and saturating
/// unsigned sums, also chained, under a `select` or through casts; the last value written; and the
/// value written where another component was least or greatest. Of whole tuples it knows products
/// of complex numbers and of 2x2 matrices.
Reduction analyse_reduction(const Stage& stage, const Update& update);

}  // namespace tilewright::core
