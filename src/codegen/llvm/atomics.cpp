#include "codegen/llvm/atomics.h"

#include "ir/accumulation.h"
#include "ir/walk.h"

namespace tilewright::core {
namespace {

/// The end of the parallel loop orders these against everything else.
constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;

std::optional<llvm::AtomicRMWInst::BinOp> instruction_for(Op op, Type type) {
    using Instruction = llvm::AtomicRMWInst;
    if (!type.is_int_or_uint() || type.is_bool()) return std::nullopt;
    switch (op) {
    case Op::Add: return Instruction::Add;
    case Op::Sub: return Instruction::Sub;
    case Op::And: return Instruction::And;
    case Op::Or: return Instruction::Or;
    case Op::Xor: return Instruction::Xor;
    case Op::Min: return type.is_int() ? Instruction::Min : Instruction::UMin;
    case Op::Max: return type.is_int() ? Instruction::Max : Instruction::UMax;
    default: return std::nullopt;
    }
}

void compare_and_swap(llvm::IRBuilder<>& b, ValueEmitter& values, const Store& store) {
    const Type type = store.target->type;
    const llvm::Align natural(type.bytes());
    llvm::Type* bits = b.getIntNTy(8 * type.bytes());
    llvm::Value* place = values.address(store.target);
    llvm::LoadInst* first = b.CreateAlignedLoad(bits, place, natural);
    first->setAtomic(relaxed);

    llvm::BasicBlock* before = b.GetInsertBlock();
    auto* attempt = llvm::BasicBlock::Create(b.getContext(), "attempt", before->getParent());
    auto* done = llvm::BasicBlock::Create(b.getContext(), "swapped", before->getParent());
    values.enter(b.CreateBr(attempt));
    b.SetInsertPoint(attempt);
    llvm::PHINode* seen = b.CreatePHI(bits, 2);
    seen->addIncoming(first, before);
    const Expr old = variable(store.target->name, type);
    values.define(old, type.is_bool() ? b.CreateIsNotNull(seen)
                                      : b.CreateBitCast(seen, values.memory_type(type)));
    Rewriter from_old([&](const Expr& e, std::vector<Expr> args) {
        return e == store.target ? old : with_args(e, std::move(args));
    });
    llvm::Value* wanted = b.CreateZExtOrBitCast(values(from_old(store.value)), bits);
    llvm::Value* outcome = b.CreateAtomicCmpXchg(place, seen, wanted, natural, relaxed, relaxed);
    seen->addIncoming(b.CreateExtractValue(outcome, 0), b.GetInsertBlock());
    b.CreateCondBr(b.CreateExtractValue(outcome, 1), done, attempt);
    values.leave();
    b.SetInsertPoint(done);
}

}  // namespace

void update_atomically(llvm::IRBuilder<>& b, ValueEmitter& values, const Store& store) {
    const Type type = store.target->type;
    const auto step = as_accumulation(store.target, store.value);
    if (const auto instruction = step ? instruction_for(step->op, type) : std::nullopt) {
        b.CreateAtomicRMW(*instruction, values.address(store.target), values(step->term),
                          llvm::Align(type.bytes()), relaxed);
    } else {
        compare_and_swap(b, values, store);
    }
    values.forget_loads();
}

}  // namespace tilewright::core
