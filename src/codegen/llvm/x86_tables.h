#pragma once

#include <llvm/IR/IRBuilder.h>

#include "codegen/llvm/vectors.h"
#include "machine/machine.h"

namespace tilewright::core {

/// The elements of a table at `keys`, a vector of i32 below `entries`. It permutes each piece of
/// the table that one instruction can, and blends the results by the keys' higher bits.
llvm::Value* look_up(llvm::IRBuilder<>& builder, const Machine& machine, llvm::Type* element,
                     llvm::Value* keys, int entries, TableReader read);

}  // namespace tilewright::core
