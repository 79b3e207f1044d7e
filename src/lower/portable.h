// Lowering for C, whose vectors have no masks and should each fit a register.
#pragma once

#include "lower/passes.h"

namespace tilewright::core {

/// `lower`, without the passes that choose instructions, stream stores or keep constants.
LoopProgram lower_portable(const StageGraph& graph, const Tree& tree,
                           const LoweringOptions& options);

/// `machine` as the passes should see it, so that they ask for no masked access.
Machine without_masks(Machine machine);

/// Cuts each loop over one vector's lanes into powers of two that fit `register_bytes`. gcc keeps a
/// wider vector in memory.
///
///   for lane in [0, 20) vector: out[lane] = ...
/// becomes, where a register holds 16,
///   for lane in [0, 16) vector: out[lane] = ...
///   for lane in [0, 4) vector: out[16 + lane] = ...
Stmt fit_registers(const Stmt& body, int register_bytes, Lowering& lowering);

}  // namespace tilewright::core
