#pragma once

#include "ir/interval.h"
#include "ir/walk.h"
#include "program/program.h"

namespace tilewright::core {

/// A stage's pure definition or one of its updates, with coordinates as exact indices, which can be
/// simplified and solved.
struct Definition {
    /// An index variable for each loop, innermost first: the reduction's, and then the pure axes.
    std::vector<Expr> axes;
    /// The values that each of the reduction's axes takes.
    Box reduction;
    /// The element that is written.
    std::vector<Expr> coordinates;
    /// For each dimension that is pure, the position of its variable in `axes`.
    std::vector<std::optional<int>> pure_axes;
    /// The operands of each `Call` are indices.
    Expr value;
    /// Indices that read no memory. An iteration touches nothing unless all are at most 0.
    std::vector<Expr> guards;
    /// Optional: a bool that must hold too. What it and `value` read is needed even where it fails.
    Expr filter;
    /// The distinct `Call`s, operands first. One that `value` has simplified away still counts, as
    /// it does for the interpreter.
    std::vector<Expr> reads;
    /// The value is the stage's own only while these stay within i32. Generated code checks that.
    std::vector<Expr> must_fit;
    SourceLocation where;
};

/// Rewrites the quasi-affine parts of coordinates and comparisons from i32 to indices.
///
///   photo(max(x - 1, 0) + i32(shift(x)))     the sum depends on data, so it stays i32
///   photo(max(x - 1, 0))                     all becomes exact, provided that x - 1 fits
///
/// Without an `update` it is the pure definition. With `may_wrap`, what might not fit is wrapped
/// to i32 instead. `known` replaces shapes that the user has constrained.
Definition lift_indices(const Stage& stage, const Update* update, bool may_wrap,
                        const ExprMap& known);

}  // namespace tilewright::core
