// HVX's registers, and what is asked of them.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsHexagon.h>

#include <optional>
#include <vector>

#include "ir/expr.h"

/// The intrinsic of an instruction, for vectors of 128 bytes.
#define HVX(name) llvm::Intrinsic::hexagon_V6_##name##_128B

namespace tilewright::core {

constexpr int hvx_bytes = 128;

/// For each lane of a register, the lane of some vector that it is to hold.
using Picks = std::vector<int>;
/// The pick of a lane whose value does not matter.
constexpr int any_lane = -1;

/// The picks `first`, `first + stride` and so on.
struct Progression {
    int first = 0;
    int stride = 1;

    /// Those outside a vector of `lanes` are `any_lane`.
    Picks picks(size_t count, int lanes) const;
};

std::optional<Progression> progression_of(const Picks& picks);
bool are_all_free(const Picks& picks);
/// Every second pick.
Picks alternate_picks(const Picks& picks, int parity);
inline int lane_bytes(const Picks& picks) {
    return hvx_bytes / static_cast<int>(picks.size());
}

/// Instructions on whole registers. Operands are reinterpreted as each needs.
class HvxBuilder {
public:
    explicit HvxBuilder(llvm::IRBuilder<>& builder) : ir(builder) {}

    llvm::Type* register_type(int element_bytes) const;
    llvm::Value* in_lanes(llvm::Value* value, int element_bytes) const;
    llvm::Value* zero() const { return llvm::Constant::getNullValue(register_type(1)); }

    llvm::Value* operator()(llvm::Intrinsic::ID id, std::vector<llvm::Value*> args) const;
    llvm::Value* half(llvm::Value* pair, int which) const;
    /// The 128 bytes from `offset` on, of `low` and then `high`.
    llvm::Value* window(llvm::Value* low, llvm::Value* high, int offset) const;
    /// The low halves of the lanes of `even` and of `odd`, in turn, as lanes of `element_bytes`.
    llvm::Value* low_halves(llvm::Value* even, llvm::Value* odd, int element_bytes) const;
    /// Memory for at least `bytes`, aligned for a register.
    llvm::Value* on_stack(int bytes) const;

    llvm::IRBuilder<>& ir;
};

}  // namespace tilewright::core
