// Conversions of f16 and bf16, which are held as i16. Left to itself, LLVM would call a library for
// them on most processors.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "tilewright/type.h"

namespace tilewright::core {

/// Says, before any code is emitted, that the target has instructions that convert f16.
void allow_f16c(llvm::Module& module);

/// The f32 with the same value.
llvm::Value* widen_small_float(llvm::IRBuilder<>& builder, Type type, llvm::Value* bits);

/// Rounds an f32 or an f64 once, to nearest with ties to even.
llvm::Value* round_to_small_float(llvm::IRBuilder<>& builder, Type type, llvm::Value* value);

}  // namespace tilewright::core
