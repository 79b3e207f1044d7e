#pragma once

#include "lower/passes.h"

namespace tilewright::core {

/// One element of a copy, and the loops that repeat it, in no order that matters.
struct CopyPlan {
    /// Outermost first, without bodies. The bounds of one may use those before it.
    std::vector<For> outer;
    /// Loops from 0 over the dimensions of a tile, in the order of the target, outermost first.
    /// Each has at most `width` iterations.
    std::vector<For> tile;
    /// Indices of the outer loops, all at most 0 where there is anything to copy.
    std::vector<Expr> guards;
    Store store;
    /// The coordinate along which the source is dense, if it has one, and its dimension.
    Expr dense;
    std::optional<int> dense_dimension;
};

/// Loops that write vectors, and read along the source's rows. Where those are different
/// directions, they transpose square blocks.
Stmt build_copy(CopyPlan plan, Lowering& lowering);

}  // namespace tilewright::core
