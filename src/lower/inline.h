#pragma once

#include "program/graph.h"

namespace tilewright::core {

/// The value of `stage` at `coordinates`, in which only inputs and stages that are `stored` are
/// read.
Expr inlined_value(const StageGraph& graph, const std::vector<bool>& stored, int stage,
                   const std::vector<Expr>& coordinates);

}  // namespace tilewright::core
