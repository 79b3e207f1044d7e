#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>

#include "ir/expr.h"

namespace tilewright::core {

/// A node of `ir/primitive.h` that lowering chooses for other machines than x86, in LLVM's own
/// operations. The operands may have any number of lanes, or none.
llvm::Value* emit_portable_primitive(llvm::IRBuilder<>& builder, const Expr& e,
                                     std::span<llvm::Value* const> operands);

}  // namespace tilewright::core
