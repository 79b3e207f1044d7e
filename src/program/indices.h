#pragma once

#include "program/program.h"

namespace tilewright::core {

/// A stage's value with its coordinates as exact indices, which can be simplified and solved.
struct IndexedValue {
    /// An index variable for each axis.
    std::vector<Expr> axes;
    /// The operands of each `Call` are indices.
    Expr value;
    /// The distinct `Call`s, operands first. One that `value` has simplified away still counts, as
    /// it does for the interpreter.
    std::vector<Expr> reads;
    /// The value is the stage's own only while these stay within i32. Generated code checks that.
    std::vector<Expr> must_fit;
};

/// Rewrites the quasi-affine parts of coordinates and comparisons from i32 to indices.
///
///   photo(max(x - 1, 0) + i32(shift(x)))     the sum depends on data, so it stays i32
///   photo(max(x - 1, 0))                     all becomes exact, provided that x - 1 fits
///
/// With `may_wrap`, all arithmetic stays i32 and nothing needs to fit.
IndexedValue lift_indices(const Stage& stage, bool may_wrap);

}  // namespace tilewright::core
