#pragma once

#include <llvm/IR/IRBuilder.h>

#include "lower/lower.h"

namespace tilewright::core {

/// The leaf that stands for the pointer through which a failure is reported.
Expr report_pointer();

/// Reads a leaf from the arguments of the entry point, which `b` is in.
llvm::Value* read_argument(llvm::IRBuilder<>& b, const LoopProgram& program, const Expr& leaf);

}  // namespace tilewright::core
