#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>

#include "ir/expr.h"

namespace tilewright::core {

/// As a value is held in registers, where bool is one bit, and f16 and bf16 are integers.
llvm::Type* llvm_type(llvm::LLVMContext& context, Type type);

/// Any node that touches no memory and names no variable, with the meaning that `apply` gives it.
llvm::Value* emit_operation(llvm::IRBuilder<>& builder, const Expr& e,
                            std::span<llvm::Value* const> operands);

}  // namespace tilewright::core
