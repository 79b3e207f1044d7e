// Vector values one lane at a time, for what HVX has no instruction.
#pragma once

#include <map>

#include "codegen/llvm/hvx_registers.h"
#include "codegen/llvm/values.h"

namespace tilewright::core {

class LaneLoop {
public:
    /// Gives the address of an operand's picked lanes, if they can be had in registers. Else null.
    using Spill = std::function<llvm::Value*(const Expr& e, const Picks& picks)>;

    LaneLoop(HvxBuilder hvx, ValueEmitter& values, Spill spill)
        : hvx_(hvx), b_(hvx.ir), values_(values), spill_(std::move(spill)) {}

    /// The address of the picked lanes of `e`, each of `bytes`. True is all ones.
    llvm::Value* evaluate(const Expr& e, const Picks& picks, int bytes);
    /// Writes the lanes at `source` to the elements that `target` would read, in order.
    void scatter(llvm::Value* source, const Expr& target);

private:
    /// Runs `body` for each of `count` positions, in a loop.
    void repeat(int count, const std::function<void()>& body);
    /// What `emit` makes there may add blocks of its own.
    llvm::Value* before_loop(const std::function<llvm::Value*()>& emit);
    llvm::Value* lane(const Expr& e, const Picks& picks, bool may_spill = true);
    llvm::Value* new_lane(const Expr& e, const Picks& picks);
    llvm::Value* shuffled_lane(const Expr& e, const Picks& picks);
    llvm::Value* place_of(const Expr& access, const Picks& picks);
    /// The entry at the present position, as an i32.
    llvm::Value* entry_of(const std::vector<int>& numbers);
    llvm::Value* element_at(llvm::Value* address, llvm::Value* index, Type type);

    HvxBuilder hvx_;
    llvm::IRBuilder<>& b_;
    ValueEmitter& values_;
    Spill spill_;
    /// Where what is the same for all lanes goes: the end of the block before the loop.
    llvm::BasicBlock* before_ = nullptr;
    llvm::Value* position_ = nullptr;
    std::unordered_map<Expr, std::map<Picks, llvm::Value*>> known_;
};

/// `e` for other lanes: its operands are stand-ins of `lanes` with the same ranges.
Expr with_lane_count(const Expr& e, int lanes);

}  // namespace tilewright::core
