#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>

#include "ir/expr.h"
#include "machine/machine.h"

namespace tilewright::core {

/// A node of `ir/primitive.h` of any number of lanes, in the machine's registers.
llvm::Value* emit_primitive(llvm::IRBuilder<>& builder, const Machine& machine, const Expr& e,
                            std::span<llvm::Value* const> operands);

}  // namespace tilewright::core
