// The loops of one layer of an accelerator's plan.
#pragma once

#include "lower/passes.h"
#include "scratchpad/planner.h"

namespace tilewright::core {

/// Where the elements of one component of an array lie.
struct Placed {
    Symbol buffer;
    Type type;
    /// In elements: the place of the coordinates `mins`, and the strides.
    Expr origin;
    std::vector<Expr> mins = {};
    std::vector<Expr> strides = {};

    /// A `Load`.
    Expr at(const std::vector<Expr>& coordinates) const;
};

/// By node, in main memory. The head of a layer has one if its partial results go there.
using Homes = std::map<int, std::vector<Placed>>;

/// Serial loops over `box`, with dimension 0 innermost. `body` is given their variables.
Stmt loops_over(const Box& box, std::string_view name, Lowering& lowering,
                const std::function<Stmt(const std::vector<Expr>&)>& body);

Stmt layer_loops(const PlannedLayer& layer, const Accelerator& machine, const Homes& homes,
                 Lowering& lowering);

}  // namespace tilewright::core
