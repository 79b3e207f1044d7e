#pragma once

#include "ir/expr.h"

namespace tilewright::core {

/// `var <= limit`, or `var >= limit`.
struct Constraint {
    bool is_upper = false;
    Expr limit;
};

/// For a `Lt` or `Le` of indices, an index that is at most 0 exactly where it holds. Else nothing.
Expr excess_of(const Expr& comparison);

/// A constraint on `var` under which the index `e` is at most 0. There is none unless `var` occurs
/// once, in sums and constant multiples and quotients, apart from remainders.
std::optional<Constraint> solve_at_most_zero(const Expr& e, const Expr& var);

/// The same, where the constraint holds exactly if `e` is at most 0. So there are no remainders.
std::optional<Constraint> solve_exactly(const Expr& e, const Expr& var);

}  // namespace tilewright::core
