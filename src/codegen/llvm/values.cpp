#include "codegen/llvm/values.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <map>
#include <numeric>

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/hvx.h"
#include "codegen/llvm/neon.h"
#include "codegen/llvm/targets.h"
#include "codegen/llvm/vectors.h"
#include "codegen/llvm/x86_primitives.h"
#include "codegen/llvm/x86_tables.h"
#include "ir/affine.h"
#include "machine/machine.h"

namespace tilewright::core {
namespace {

const llvm::Align unaligned(1);

bool is_leaf(const Expr& e) {
    return e->op == Op::Var || is_shape(e) || (e->op == Op::Address && !is_index(e->type));
}

/// An index as i32, by arithmetic in i32 as far as that is sure to give the same bits.
Expr in_i32(const Expr& e) {
    const Type narrow = Int(32, e->type.lanes());
    switch (e->op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return make(e->op, narrow, {in_i32(e[0]), in_i32(e[1])});
    case Op::Broadcast: return make(e->op, narrow, {make(Op::Cast, Int(32), {e[0]})});
    case Op::Cast: return make(Op::Cast, narrow, {e[0]->type.is_float() ? e : e[0]});
    default: return make(Op::Cast, narrow, {e});
    }
}

/// Cuts lanes off the end, or adds poison there.
llvm::Value* with_lane_count(llvm::IRBuilder<>& b, llvm::Value* vector, int lanes) {
    if (lanes == length_of(vector)) return vector;
    std::vector<int> picks(lanes, llvm::PoisonMaskElem);
    std::iota(picks.begin(), picks.begin() + std::min(lanes, length_of(vector)), 0);
    return b.CreateShuffleVector(vector, picks);
}

/// The mask for an access to `type`, with clear lanes added if that is less than a register of
/// bytes. LLVM 22 would clear them with a move, and lose that move when it spills the mask.
llvm::Value* whole_mask(llvm::IRBuilder<>& b, llvm::Value* mask, Type type) {
    constexpr int narrowest_register = 16;
    if (type.bytes() != 1 || type.is_scalar() || type.lanes() >= narrowest_register) return mask;
    llvm::Value* word = b.CreateZExt(b.CreateBitCast(mask, b.getIntNTy(type.lanes())),
                                     b.getIntNTy(narrowest_register));
    return b.CreateBitCast(opaque_word(b, word),
                           llvm::FixedVectorType::get(b.getInt1Ty(), narrowest_register));
}

}  // namespace

llvm::Value* call_runtime(llvm::IRBuilder<>& builder, const char* name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Value*> args) {
    std::vector<llvm::Type*> types;
    types.reserve(args.size());
    for (llvm::Value* arg : args) types.push_back(arg->getType());
    auto* signature = llvm::FunctionType::get(result, types, false);
    return builder.CreateCall(
        builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, signature), args);
}

Expr ValueEmitter::buffer(Symbol name) {
    // Typed unlike the `Address` that the loop IR uses, which is an integer.
    return named(Op::Address, UInt(8), name, {});
}

void ValueEmitter::enter(llvm::Instruction* loop) {
    scopes_.push_back({loop});
}

void ValueEmitter::leave() {
    for (const Expr& e : scopes_.back().known) (e->reads_memory ? loads_ : pure_).erase(e);
    scopes_.pop_back();
}

void ValueEmitter::define(const Expr& leaf, llvm::Value* value) {
    pure_[leaf] = {value, scopes_.size() - 1};
    scopes_.back().known.push_back(leaf);
}

ValueEmitter::Known ValueEmitter::place(const Expr& key, size_t scope,
                                        const std::function<llvm::Value*()>& create) {
    // To leave a branch without leaving a loop would only make the other side pay too.
    while (scope + 1 < scopes_.size() && !scopes_[scope + 1].loop) ++scope;
    const llvm::IRBuilderBase::InsertPointGuard restore(b_);
    if (scope + 1 < scopes_.size()) b_.SetInsertPoint(scopes_[scope + 1].loop);
    const Known known{create(), scope};
    scopes_[scope].known.push_back(key);
    return (key->reads_memory ? loads_ : pure_)[key] = known;
}

ValueEmitter::Known ValueEmitter::emit(const Expr& e) {
    const auto& table = e->reads_memory ? loads_ : pure_;
    if (const auto found = table.find(e); found != table.end()) return found->second;
    if (e->op == Op::Load || e->op == Op::Gather || e->op == Op::MaskedLoad) {
        return place(e, scopes_.size() - 1, [&] { return load(e); });
    }
    if (is_leaf(e)) return place(e, 0, [&] { return import_(e); });
    if (e->op == Op::Address) {
        const Known pointer = emit(buffer(e->name));
        return place(e, pointer.scope,
                     [&] { return b_.CreatePtrToInt(pointer.value, b_.getInt64Ty()); });
    }

    if (e->op == Op::Shuffle && selects_hvx()) {
        HvxEmitter hvx(b_, *this);
        hvx.loads().expect(e);
        llvm::Value* lane = hvx.extract(e);
        return place(e, scopes_.size() - 1, [&] { return lane; });
    }
    if (const auto strided = selects_neon() ? as_structured_load(e) : std::nullopt) {
        return place(e, scopes_.size() - 1,
                     [&] { return load_structured(b_, *strided, address(strided->whole)); });
    }
    llvm::SmallVector<llvm::Value*, 3> operands;
    size_t scope = e->reads_memory ? scopes_.size() - 1 : 0;
    for (const Expr& arg : e->args) {
        const Known operand = emit(arg);
        operands.push_back(operand.value);
        scope = std::max(scope, operand.scope);
    }
    if (e->op == Op::Shuffle && e->type.is_scalar()) {
        return place(e, scope, [&] { return b_.CreateExtractElement(operands[0], e->lanes[0]); });
    }
    return place(e, scope, [&] {
        if (selects_neon() && e->op == Op::Cast) {
            if (llvm::Value* converted = convert_in_neon(b_, e, operands[0])) return converted;
        }
        if (e->op != Op::Math) return emit_operation(b_, e, operands);
        return machine_.arch == Target::X86 ? emit_primitive(b_, machine_, e, operands)
                                            : emit_neon_primitive(b_, machine_, e, operands);
    });
}

llvm::Type* ValueEmitter::memory_type(Type type) const {
    return llvm_type(b_.getContext(), type.is_bool() ? type.with_bits(8) : type);
}

llvm::Value* ValueEmitter::address(const Expr& access) {
    const Affine index = affine(access[0]);
    std::map<size_t, Affine> by_scope;
    for (const Affine::Term& term : index.terms)
        by_scope[emit(term.atom).scope].terms.push_back(term);

    // Outermost terms first, so that each partial address stays in its own scope.
    llvm::Type* element = memory_type(access->type.element_of());
    Expr key = buffer(access->name);
    Known pointer = emit(key);
    for (const auto& [scope, part] : by_scope) {
        const Expr offset = part.expr();
        key = named(Op::Address, access->type.element_of(), access->name, {key, offset});
        const auto& table = key->reads_memory ? loads_ : pure_;
        if (const auto found = table.find(key); found != table.end()) {
            pointer = found->second;
            continue;
        }
        const Known step = emit(offset);
        pointer = place(key, std::max(step.scope, pointer.scope),
                        [&] { return b_.CreateGEP(element, pointer.value, step.value); });
    }
    return b_.CreateConstGEP1_64(element, pointer.value, index.constant);
}

llvm::Value* ValueEmitter::offsets(const Expr& gather) {
    const Expr& wide = gather[1];
    return (*this)(range_of(Int(32)).contains(wide->range) ? in_i32(wide) : wide);
}

llvm::Value* ValueEmitter::lane_addresses(const Expr& gather) {
    return b_.CreateGEP(memory_type(gather->type.element_of()), address(gather), offsets(gather));
}

void ValueEmitter::mark_buffer(llvm::Instruction* access, Symbol name) const {
    llvm::MDBuilder metadata(b_.getContext());
    llvm::MDNode* kind =
        metadata.createTBAAScalarTypeNode(name.str(), metadata.createTBAARoot("buffers"));
    access->setMetadata(llvm::LLVMContext::MD_tbaa,
                        metadata.createTBAAStructTagNode(kind, kind, 0));
}

llvm::Value* ValueEmitter::load(const Expr& e) {
    llvm::Value* bits = e->op == Op::Gather       ? gather(e)
                        : e->op == Op::MaskedLoad ? read_masked(e)
                                                  : read(memory_type(e->type), address(e), e->name);
    return e->type.is_bool() ? b_.CreateIsNotNull(bits) : bits;
}

/// On a CPU, the caller's buffers may lie at any address, even one that splits an element.
llvm::Align ValueEmitter::alignment_of(llvm::Type* type) const {
    return machine_.arch == Target::Hexagon ? llvm::Align(type->getScalarSizeInBits() / 8)
                                            : unaligned;
}

llvm::Value* ValueEmitter::read(llvm::Type* type, llvm::Value* place, Symbol name) {
    llvm::Instruction* access = b_.CreateAlignedLoad(type, place, alignment_of(type));
    mark_buffer(access, name);
    return access;
}

llvm::Value* ValueEmitter::read_masked(const Expr& e) {
    llvm::Value* mask = whole_mask(b_, (*this)(e[1]), e->type);
    llvm::Type* type = memory_type(e->type.with_lanes(length_of(mask)));
    llvm::Instruction* access =
        b_.CreateMaskedLoad(type, address(e), unaligned, mask, llvm::Constant::getNullValue(type));
    mark_buffer(access, e->name);
    return with_lane_count(b_, access, e->type.lanes());
}

llvm::Value* ValueEmitter::gather(const Expr& e) {
    llvm::Type* element = memory_type(e->type.element_of());
    llvm::Value* first = address(e);
    const auto read_at = [&](llvm::Type* type, llvm::Value* offset) {
        return read(type, b_.CreateGEP(element, first, offset), e->name);
    };
    const Wide entries = e[1]->range.hi + 1;
    if (e->bits != 0 && entries <= machine_.largest_table(e->type.bytes())) {
        if (selects_neon())
            return look_up_in_neon(b_, offsets(e), static_cast<int>(entries), read_at);
        return look_up(b_, machine_, element, offsets(e), static_cast<int>(entries), read_at);
    }
    llvm::Type* type = memory_type(e->type);
    if (machine_.vector_bytes == 64 && e->type.bytes() >= 4) {
        llvm::Instruction* access =
            b_.CreateMaskedGather(type, lane_addresses(e), llvm::Align(e->type.bytes()));
        mark_buffer(access, e->name);
        return access;
    }
    // Left to LLVM, these would first form a vector of 64-bit addresses.
    llvm::Value* where = offsets(e);
    llvm::Value* result = llvm::PoisonValue::get(type);
    for (int lane = 0; lane < e->type.lanes(); ++lane) {
        llvm::Value* offset = b_.CreateIntCast(b_.CreateExtractElement(where, lane),
                                               b_.getInt64Ty(), e[1]->range.lo < 0);
        result = b_.CreateInsertElement(result, read_at(element, offset), lane);
    }
    return result;
}

void ValueEmitter::store(std::span<const Store> stores) {
    if (selects_hvx() && stores.front().target->type.is_vector()) {
        HvxEmitter hvx(b_, *this);
        for (const Store& store : stores) hvx.expect(store);
        return hvx.store(stores);
    }
    if (const Store& first = stores.front();
        selects_neon() && stores.size() == 1 && first.target->op == Op::Load) {
        std::vector<llvm::Value*> parts;
        for (const Expr& part : as_structured_store(first.value)) parts.push_back((*this)(part));
        if (!parts.empty()) {
            store_structured(b_, parts, address(first.target));
            return forget_loads();
        }
    }
    std::vector<std::pair<llvm::Value*, llvm::Value*>> ready;
    for (const auto& [target, value, mode] : stores) {
        llvm::Value* bits = b_.CreateZExtOrBitCast((*this)(value), memory_type(target->type));
        ready.emplace_back(bits,
                           target->op == Op::Gather ? lane_addresses(target) : address(target));
    }
    for (size_t i = 0; i < stores.size(); ++i) write(stores[i], ready[i].first, ready[i].second);
}

void ValueEmitter::write(const Store& store, llvm::Value* value, llvm::Value* place) {
    const Expr& target = store.target;
    llvm::Instruction* access = nullptr;
    if (target->op == Op::Gather) {
        access = b_.CreateMaskedScatter(value, place, llvm::Align(target->type.bytes()));
    } else if (target->op == Op::MaskedLoad) {
        llvm::Value* mask = whole_mask(b_, (*this)(target[1]), target->type);
        access = b_.CreateMaskedStore(with_lane_count(b_, value, length_of(mask)), place, unaligned,
                                      mask);
    } else if (store.mode == StoreMode::streaming) {
        const int bytes = std::min(target->type.bytes() * target->type.lanes(), cache_line_bytes);
        access = b_.CreateAlignedStore(value, place, llvm::Align(bytes));
        access->setMetadata(
            llvm::LLVMContext::MD_nontemporal,
            llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
    } else {
        access = b_.CreateAlignedStore(value, place, alignment_of(value->getType()));
    }
    mark_buffer(access, target->name);
    std::erase_if(loads_, [&](const auto& entry) {
        return (entry.first->names_read & name_bit(target->name)) != 0;
    });
}

}  // namespace tilewright::core
