#include "codegen/llvm/hvx_lanes.h"

#include <array>

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/portable_primitives.h"
#include "ir/primitive.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using llvm::Value;

/// Each free pick repeats one that is wanted, so that reading it is safe.
Picks with_safe_picks(Picks picks) {
    const int wanted = std::ranges::max(picks);
    std::ranges::replace(picks, any_lane, std::max(wanted, 0));
    return picks;
}

}  // namespace

Expr with_lane_count(const Expr& e, int lanes) {
    std::vector<Expr> args = e->args;
    for (Expr& arg : args) {
        const Type type = arg->type.with_lanes(lanes);
        const Symbol name("#operand");
        arg = type.is_float() ? variable(name, type) : variable(name, type, arg->range);
    }
    const Type type = e->type.with_lanes(lanes);
    const std::optional<Primitive> kind = primitive_of(e);
    return kind ? primitive(*kind, type, std::move(args), e->range)
                : make(e->op, type, std::move(args));
}

void LaneLoop::repeat(int count, const std::function<void()>& body) {
    llvm::Function* function = b_.GetInsertBlock()->getParent();
    auto* loop = llvm::BasicBlock::Create(b_.getContext(), "lane", function);
    auto* after = llvm::BasicBlock::Create(b_.getContext(), "lanes", function);
    before_ = b_.GetInsertBlock();
    b_.SetInsertPoint(loop);
    llvm::PHINode* position = b_.CreatePHI(b_.getInt32Ty(), 2);
    position_ = position;
    body();
    Value* next = b_.CreateAdd(position, b_.getInt32(1));
    b_.CreateCondBr(b_.CreateICmpNE(next, b_.getInt32(count)), loop, after);
    position->addIncoming(next, loop);
    position->addIncoming(b_.getInt32(0), before_);
    llvm::IRBuilder<>(before_).CreateBr(loop);
    b_.SetInsertPoint(after);
}

Value* LaneLoop::evaluate(const Expr& e, const Picks& picks, int bytes) {
    Value* result = hvx_.on_stack(static_cast<int>(picks.size()) * bytes);
    Picks wanted = picks;
    while (wanted.size() > 1 && wanted.back() == any_lane) wanted.pop_back();
    repeat(static_cast<int>(wanted.size()), [&] {
        Value* value = lane(e, with_safe_picks(wanted), false);
        if (e->type.is_bool()) value = b_.CreateSExt(value, b_.getIntNTy(8 * bytes));
        if (!e->type.is_float())
            value = b_.CreateIntCast(value, b_.getIntNTy(8 * bytes), is_signed(e->type));
        b_.CreateStore(value, b_.CreateGEP(value->getType(), result, position_));
    });
    return result;
}

void LaneLoop::scatter(Value* source, const Expr& target) {
    const int lanes = target->type.lanes();
    repeat(lanes, [&] {
        Value* value = element_at(source, position_, target->type);
        b_.CreateStore(
            b_.CreateZExtOrBitCast(value, values_.memory_type(target->type.element_of())),
            place_of(target, Progression().picks(lanes, lanes)));
    });
}

Value* LaneLoop::entry_of(const std::vector<int>& numbers) {
    const int stride = numbers.size() > 1 ? numbers[1] - numbers[0] : 0;
    const auto breaks = [&](int a, int b) { return int64_t{b} - a != stride; };
    if (std::ranges::adjacent_find(numbers, breaks) == numbers.end())
        return b_.CreateAdd(b_.CreateMul(position_, b_.getInt32(stride)), b_.getInt32(numbers[0]));
    llvm::Constant* entries = llvm::ConstantDataArray::get(b_.getContext(), numbers);
    auto* table =
        new llvm::GlobalVariable(*b_.GetInsertBlock()->getModule(), entries->getType(), true,
                                 llvm::GlobalValue::PrivateLinkage, entries, "tw.lanes");
    return element_at(table, position_, Int(32));
}

Value* LaneLoop::element_at(Value* address, Value* index, Type type) {
    llvm::Type* element = values_.memory_type(type.element_of());
    Value* value = b_.CreateLoad(element, b_.CreateGEP(element, address, index));
    return type.is_bool() ? b_.CreateIsNotNull(value) : value;
}

Value* LaneLoop::before_loop(const std::function<Value*()>& emit) {
    llvm::BasicBlock* inside = b_.GetInsertBlock();
    b_.SetInsertPoint(before_);
    Value* made = emit();
    before_ = b_.GetInsertBlock();
    b_.SetInsertPoint(inside);
    return made;
}

Value* LaneLoop::place_of(const Expr& access, const Picks& picks) {
    Value* first = before_loop([&] { return values_.address(access); });
    Value* offset = access->op == Op::Gather ? lane(access[1], picks) : entry_of(picks);
    return b_.CreateGEP(values_.memory_type(access->type.element_of()), first, offset);
}

Value* LaneLoop::lane(const Expr& e, const Picks& picks, bool may_spill) {
    if (e->type.is_scalar()) return before_loop([&] { return values_(e); });
    Value*& known = known_[e][picks];
    if (known != nullptr) return known;
    Value* spilled = may_spill ? before_loop([&] { return spill_(e, picks); }) : nullptr;
    return known =
               spilled != nullptr ? element_at(spilled, position_, e->type) : new_lane(e, picks);
}

Value* LaneLoop::shuffled_lane(const Expr& e, const Picks& picks) {
    const int length = e[0]->type.lanes();
    std::vector<int> sides(picks.size());
    std::array<Picks, 2> own{Picks(picks.size(), any_lane), Picks(picks.size(), any_lane)};
    for (size_t i = 0; i < picks.size(); ++i) {
        sides[i] = e->lanes[picks[i]] / length;
        own[sides[i]][i] = e->lanes[picks[i]] % length;
    }
    const auto side = [&](int i) { return lane(e[i], with_safe_picks(own[i])); };
    if (are_all_free(own[0]) || are_all_free(own[1])) return side(sides[0]);
    Value* first = side(0);
    return b_.CreateSelect(b_.CreateIsNull(entry_of(sides)), first, side(1));
}

Value* LaneLoop::new_lane(const Expr& e, const Picks& picks) {
    llvm::Type* type = llvm_type(b_.getContext(), e->type.element_of());
    switch (e->op) {
    case Op::Broadcast: return lane(e[0], picks);
    case Op::Shuffle: return shuffled_lane(e, picks);
    case Op::Load:
    case Op::Gather: return element_at(place_of(e, picks), b_.getInt32(0), e->type);
    case Op::Lanes: {
        std::vector<int> numbers = picks;
        for (int& number : numbers) number = e->lanes[number];
        return b_.CreateSExtOrTrunc(entry_of(numbers), type);
    }
    default: break;
    }
    ensure(e->op != Op::MaskedLoad, "HVX is asked for no masked load");
    std::vector<Value*> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) operands.push_back(lane(arg, picks));
    if (primitive_of(e) == Primitive::lane_span) {
        Value* number = b_.CreateZExt(entry_of(picks), b_.getInt64Ty());
        return b_.CreateICmpULT(b_.CreateSub(number, operands[0]), operands[1]);
    }
    const Expr scalar = with_lane_count(e, 1);
    return e->op == Op::Math ? emit_portable_primitive(b_, scalar, operands)
                             : emit_operation(b_, scalar, operands);
}

}  // namespace tilewright::core
