#pragma once

#include "lower/passes.h"
#include "program/bounds.h"

namespace tilewright::core {

struct Entry {
    /// Stops unless the user's constraints and requirements hold.
    std::vector<Stmt> assertions;
    /// Whether any output has points. What follows assumes so.
    Expr has_work;
    /// Defines the regions, and stops unless every index fits and every buffer is large enough.
    std::vector<Stmt> stmts;
    /// All that the outputs need of each stage and input.
    Regions regions;
};

/// What runs before any loop.
Entry check_on_entry(Lowering& lowering);

/// The body of `lower_bounds_query`.
Stmt report_bounds(Lowering& lowering);

}  // namespace tilewright::core
