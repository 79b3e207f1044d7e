#pragma once

#include <llvm/IR/Module.h>

#include "lower/lower.h"

namespace tilewright::core {

/// An array with a null pointer for each of `LoopProgram::kept`. Whoever links the code defines it.
constexpr const char* kept_slots_name = "tw.kept_slots";

/// Adds the entry point to `module`, with a function for each stage at the root and for the body of
/// each parallel loop. LLVM's time grows faster than a function's size, so they are kept apart.
void emit_program(const LoopProgram& program, const Target& target, llvm::Module& module);

/// For code that is linked ahead of time.
void define_kept_slots(llvm::Module& module);

}  // namespace tilewright::core
