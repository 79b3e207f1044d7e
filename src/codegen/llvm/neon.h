// AArch64's vector instructions, where LLVM would not find them by itself.
#pragma once

#include "codegen/llvm/vectors.h"
#include "ir/expr.h"
#include "machine/machine.h"

namespace tilewright::core {

/// A node of `ir/primitive.h` of any number of lanes.
llvm::Value* emit_neon_primitive(llvm::IRBuilder<>& builder, const Machine& machine, const Expr& e,
                                 std::span<llvm::Value* const> operands);

/// A cast from floats to integers, whose instructions saturate as it must. Null for any other.
llvm::Value* convert_in_neon(llvm::IRBuilder<>& builder, const Expr& cast, llvm::Value* operand);

/// The bytes of a table at `keys`, a vector of integers below `entries`, which is at most 256.
llvm::Value* look_up_in_neon(llvm::IRBuilder<>& builder, llvm::Value* keys, int entries,
                             TableReader read);

/// Elements of an array that lie `stride` apart, one in each lane of a vector.
struct Strided {
    /// A dense `Load` of `stride` elements for each lane.
    Expr whole;
    int stride = 0;
    int phase = 0;
};

/// What a shuffle reads, if `ld2`, `ld3` or `ld4` could read it.
std::optional<Strided> as_structured_load(const Expr& e);
llvm::Value* load_structured(llvm::IRBuilder<>& builder, const Strided& load, llvm::Value* address);

/// The 2, 3 or 4 vectors that `value` interleaves, if `st2`, `st3` or `st4` could store it.
std::vector<Expr> as_structured_store(const Expr& value);
void store_structured(llvm::IRBuilder<>& builder, std::span<llvm::Value* const> parts,
                      llvm::Value* address);

}  // namespace tilewright::core
