// What instruction selection for x86 and for AArch64 shares.
#pragma once

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>

namespace tilewright::core {

/// Loads a value of some type from an offset, in elements, into a table.
using TableReader = llvm::function_ref<llvm::Value*(llvm::Type* type, llvm::Value* offset)>;

inline int length_of(const llvm::Value* vector) {
    return static_cast<int>(llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements());
}

/// The first `lanes` of `parts`, laid end to end.
inline llvm::Value* join_vectors(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> parts,
                                 int lanes) {
    llvm::Value* all = parts.size() == 1 ? parts.front() : llvm::concatenateVectors(builder, parts);
    return builder.CreateShuffleVector(all, llvm::createSequentialMask(0, lanes, 0));
}

}  // namespace tilewright::core
