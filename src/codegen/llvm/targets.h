// LLVM's view of each target.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <memory>

#include "tilewright/target.h"

namespace llvm {
class TargetMachine;
}

namespace tilewright::core {

/// Before LLVM compiles or loads any code. `llvm_machine` does it too.
void register_backends();

std::unique_ptr<llvm::TargetMachine> llvm_machine(const Target& target);
/// Names the instruction set in the function itself.
void tune_for(llvm::Function& function, const Target& target);

/// For Hexagon, where LLVM takes a choice between the operands of a comparison for the minimum or
/// maximum that drops a NaN.
void hide_compared_floats(llvm::Function& function);

/// For Hexagon, which has no instruction that chooses between vectors of bools.
void expand_choices_of_masks(llvm::Function& function);

/// On x86, makes streamed stores visible to other threads, which no ordinary release does.
void fence_streamed_stores(llvm::IRBuilder<>& builder);

/// The same scalar, but LLVM cannot see where it comes from, and so rework it at each use.
llvm::Value* opaque_word(llvm::IRBuilder<>& builder, llvm::Value* word);

}  // namespace tilewright::core
