#pragma once

#include <llvm/IR/Module.h>

#include "lower/lower.h"

namespace tilewright::core {

/// Adds the entry point to `module`, with a function for each stage at the root and for the body of
/// each parallel loop. LLVM's time grows faster than a function's size, so they are kept apart.
void emit_program(const LoopProgram& program, const Machine& machine, llvm::Module& module);

}  // namespace tilewright::core
