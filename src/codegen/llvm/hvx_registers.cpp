#include "codegen/llvm/hvx_registers.h"

namespace tilewright::core {

using llvm::Value;

Picks Progression::picks(size_t count, int lanes) const {
    Picks result(count);
    for (int i = 0; i < std::ssize(result); ++i) {
        const int lane = first + (i * stride);
        result[i] = lane >= 0 && lane < lanes ? lane : any_lane;
    }
    return result;
}

std::optional<Progression> progression_of(const Picks& picks) {
    std::vector<int> places;
    for (int i = 0; i < std::ssize(picks); ++i) {
        if (picks[i] != any_lane) places.push_back(i);
    }
    if (places.empty()) return std::nullopt;
    const int start = places[0];
    const int stride =
        places.size() == 1 ? 1 : (picks[places[1]] - picks[start]) / (places[1] - start);
    const Progression found{picks[start] - (start * stride), stride};
    const auto follows = [&](int i) { return picks[i] == found.first + (i * stride); };
    return std::ranges::all_of(places, follows) ? std::optional(found) : std::nullopt;
}

bool are_all_free(const Picks& picks) {
    return std::ranges::count(picks, any_lane) == std::ssize(picks);
}

Picks alternate_picks(const Picks& picks, int parity) {
    Picks half(picks.size() / 2);
    for (size_t i = 0; i < half.size(); ++i) half[i] = picks[(2 * i) + parity];
    return half;
}

llvm::Type* HvxBuilder::register_type(int element_bytes) const {
    return llvm::FixedVectorType::get(ir.getIntNTy(8 * element_bytes), hvx_bytes / element_bytes);
}

Value* HvxBuilder::in_lanes(Value* value, int element_bytes) const {
    return ir.CreateBitCast(value, register_type(element_bytes));
}

Value* HvxBuilder::operator()(llvm::Intrinsic::ID id, std::vector<Value*> args) const {
    const llvm::FunctionType* signature = llvm::Intrinsic::getType(ir.getContext(), id);
    for (size_t i = 0; i < args.size(); ++i)
        args[i] = ir.CreateBitCast(args[i], signature->getParamType(i));
    return ir.CreateIntrinsic(id, args);
}

Value* HvxBuilder::half(Value* pair, int which) const {
    return (*this)(which == 0 ? HVX(lo) : HVX(hi), {pair});
}

Value* HvxBuilder::window(Value* low, Value* high, int offset) const {
    constexpr int immediates = 8;
    if (offset == 0) return low;
    if (offset < immediates) return (*this)(HVX(valignbi), {high, low, ir.getInt32(offset)});
    if (hvx_bytes - offset < immediates)
        return (*this)(HVX(vlalignbi), {high, low, ir.getInt32(hvx_bytes - offset)});
    return (*this)(HVX(valignb), {high, low, ir.getInt32(offset)});
}

Value* HvxBuilder::low_halves(Value* even, Value* odd, int element_bytes) const {
    return (*this)(element_bytes == 1 ? HVX(vshuffeb) : HVX(vshufeh), {odd, even});
}

Value* HvxBuilder::on_stack(int bytes) const {
    llvm::BasicBlock& entry = ir.GetInsertBlock()->getParent()->getEntryBlock();
    const int registers = (bytes + hvx_bytes - 1) / hvx_bytes;
    llvm::AllocaInst* memory = llvm::IRBuilder<>(&entry, entry.begin())
                                   .CreateAlloca(llvm::ArrayType::get(register_type(1), registers));
    memory->setAlignment(llvm::Align(hvx_bytes));
    return memory;
}

}  // namespace tilewright::core
