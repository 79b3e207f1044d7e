// Instruction selection for HVX.
//
// A vector is never computed whole. A store asks its value for one register at a time, and says
// which lanes it wants there. An operation that narrows asks its operand for the even and for the
// odd ones of those, which is what the instructions that widen give. So no lane changes its place
// between a load and a store, and shuffles in the program only change what is asked.
#pragma once

#include "codegen/llvm/hvx_memory.h"

namespace tilewright::core {

class HvxEmitter {
public:
    HvxEmitter(llvm::IRBuilder<>& builder, ValueEmitter& values)
        : hvx_(builder), b_(builder), values_(values), loads_(hvx_, values) {}

    /// All that is evaluated must first be expected there.
    HvxLoads& loads() { return loads_; }

    void expect(const Store& store) {
        loads_.expect(store.value);
        if (store.target->op == Op::Gather) loads_.expect(store.target[1]);
    }

    /// Evaluates all the values first.
    void store(std::span<const Store> stores);
    /// Whether the stores that are the whole body of `loop` lie on a vector's boundary in every
    /// iteration. Null if a second copy of the loop for that case would gain nothing.
    llvm::Value* test_alignment(const For& loop, std::span<const Store> stores);
    /// The whole body of `loop`, whose first block the builder is in. `entry` leads only there.
    void store_each_iteration(const For& loop, llvm::BasicBlock* entry,
                              std::span<const Store> stores, bool are_aligned);
    /// A scalar `Shuffle`.
    llvm::Value* extract(const Expr& e);

private:
    /// Lanes `phase`, `phase + ratio` and so on of a register of `source`.
    struct Located {
        Expr source;
        Picks picks;
        int phase = 0;
        /// Whether the lanes between are likely to be wanted too.
        bool is_dense = false;
    };
    /// `weight * value`, for a scalar weight.
    struct Term {
        Expr value;
        Expr weight;
    };

    // hvx.cpp
    /// The picks give the width of the lanes, which is that of `e`, or any for a bool.
    llvm::Value* lanes_of(const Expr& e, const Picks& picks);
    /// The same for an integer of any width, which wraps or is extended.
    llvm::Value* resized(const Expr& e, const Picks& picks);
    llvm::Value* choose(const Expr& e, const Picks& picks);
    llvm::Value* operation(const Expr& e, const Picks& picks);
    llvm::Value* mask(const Expr& e, const Picks& picks);
    llvm::Value* constant(const Expr& e, const Picks& picks);
    llvm::Value* shuffled(const Expr& e, const Picks& picks);
    llvm::Value* loaded(const Expr& e, const Picks& picks);
    /// From the registers that hold `e` in order.
    llvm::Value* permuted(const Expr& e, const Picks& picks);
    llvm::Value* from_halves(const Expr& e, const Picks& picks);
    llvm::Value* by_lanes(const Expr& e, const Picks& picks);
    llvm::Value* spilled(const Expr& e, const Picks& picks);
    Located locate(Expr e, Picks picks, int ratio);
    std::vector<llvm::Value*> in_order(const Expr& e, int bytes, Progression lanes, int count,
                                       int ratio);

    // hvx_arithmetic.cpp. These give null where they do not apply.
    llvm::Value* special(const Expr& e, const Picks& picks);
    llvm::Value* narrowed(const Expr& e, const Picks& picks);
    llvm::Value* looked_up(const Expr& e, const Picks& picks);
    llvm::Value* widening_product(const Expr& e, const Picks& picks);
    llvm::Value* sum_of_products(const Expr& e, const Picks& picks);
    llvm::Value* products(const std::vector<Term>& terms, const Picks& picks, llvm::Value* sum);
    llvm::Value* take_three_taps(std::vector<Term>& terms, const Picks& picks);
    llvm::Value* zipped_products(std::vector<Term> terms, const Picks& picks, llvm::Value* sum);
    llvm::Value* zipped(const Expr& a, const Expr& b, const Picks& picks);
    /// Bytes in a scalar register, repeated to fill it.
    llvm::Value* packed_weights(const std::vector<Expr>& weights);

    HvxBuilder hvx_;
    llvm::IRBuilder<>& b_;
    ValueEmitter& values_;
    HvxLoads loads_;
    bool are_stores_aligned_ = false;
    std::unordered_map<Expr, std::map<Picks, llvm::Value*>> known_;
};

}  // namespace tilewright::core
