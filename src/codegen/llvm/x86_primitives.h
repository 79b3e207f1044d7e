#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>

#include "ir/expr.h"

namespace tilewright::core {

/// A node of `ir/primitive.h` of any number of lanes, in registers of at most `vector_bytes`.
llvm::Value* emit_primitive(llvm::IRBuilder<>& builder, int vector_bytes, const Expr& e,
                            std::span<llvm::Value* const> operands);

}  // namespace tilewright::core
