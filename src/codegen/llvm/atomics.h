#pragma once

#include "codegen/llvm/values.h"

namespace tilewright::core {

/// A scalar store whose value follows from the element that it replaces, as one indivisible step.
void update_atomically(llvm::IRBuilder<>& b, ValueEmitter& values, const Store& store);

}  // namespace tilewright::core
