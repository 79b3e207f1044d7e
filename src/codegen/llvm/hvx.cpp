#include "codegen/llvm/hvx.h"

#include <array>

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/hvx_lanes.h"
#include "codegen/llvm/hvx_loops.h"
#include "ir/simplify.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

using llvm::Value;

bool fits_lanes(Type type) {
    return !type.is_float() && type.bits() <= 32;
}

bool is_integer_cast(const Expr& e) {
    return e->op == Op::Cast && is_integer(e->type) && is_integer(e[0]->type);
}

bool narrows(const Expr& e) {
    const bool is_conversion = is_integer_cast(e) || e->op == Op::Math;
    return is_conversion && e[0]->type.bits() > e->type.bits();
}

/// The picks of each operand of a shuffle.
std::array<Picks, 2> operand_picks(const Expr& shuffle, const Picks& picks) {
    const int length = shuffle[0]->type.lanes();
    std::array<Picks, 2> own{Picks(picks.size(), any_lane), Picks(picks.size(), any_lane)};
    for (size_t i = 0; i < picks.size(); ++i) {
        if (picks[i] == any_lane) continue;
        const int lane = shuffle->lanes[picks[i]];
        own[lane / length][i] = lane % length;
    }
    return own;
}

/// Whether most loads have two elements for each lane, as when an image is halved.
bool reads_pairs(const Expr& value) {
    int votes = 0;
    for (const Expr& load : find_all(value, Op::Load)) {
        if (load->type.is_vector()) votes += load->type.lanes() == 2 * value->type.lanes() ? 1 : -1;
    }
    return votes > 0;
}

/// How many times wider the elements of a stored value are than most of its loads.
int widening_of(const Expr& value) {
    std::map<int, int> loads;
    for (const Expr& load : find_all(value, Op::Load)) {
        if (load->type.is_vector())
            loads[load->type.bytes()] += load->type.lanes() == value->type.lanes() ? 1 : -1;
    }
    // Putting the result in order is one more permutation.
    int best = value->type.bytes();
    int most = loads[best] + 1;
    for (const auto& [bytes, count] : loads) {
        if (bytes < best && count > most) std::tie(best, most) = std::pair(bytes, count);
    }
    return value->type.bytes() / best;
}

/// A packet holds one load, and beside it and a store just two other instructions.
bool is_bound_by_memory(std::span<const Store> stores) {
    int loads = 0;
    int others = 0;
    for (const Store& store : stores) {
        for_each_node(store.value, [&](const Expr& e) {
            if (e->type.is_vector() && !is_free_vector(e)) ++(e->op == Op::Load ? loads : others);
        });
    }
    return others <= 2 * std::max<int64_t>(loads, std::ssize(stores));
}

}  // namespace

void HvxEmitter::store(std::span<const Store> stores) {
    std::vector<std::function<void()>> writes;
    for (const auto& [target, given, mode] : stores) {
        const Expr value = given->type.is_bool() ? converted(UInt(8), given) : given;
        const int lanes = value->type.lanes();
        const int bytes = value->type.bytes();
        if (target->op == Op::Gather || !fits_lanes(value->type)) {
            Value* source = spilled(value, Progression().picks(lanes, lanes));
            const auto spill = std::bind_front(&HvxEmitter::spilled, this);
            if (source == nullptr)
                source = LaneLoop(hvx_, values_, spill)
                             .evaluate(value, Progression().picks(lanes, lanes), bytes);
            writes.emplace_back(
                [=, this] { LaneLoop(hvx_, values_, spill).scatter(source, target); });
            continue;
        }
        const int count = ((lanes * bytes) + hvx_bytes - 1) / hvx_bytes;
        const int ratio = widening_of(value);
        Value* address = values_.address(target);
        int first = 0;
        for (Value* part : in_order(value, bytes, {}, count, count % ratio == 0 ? ratio : 1)) {
            writes.emplace_back([=, this] {
                llvm::Instruction* plain = store_register(
                    hvx_, part, b_.CreatePtrAdd(address, b_.getInt32(first)),
                    (lanes * bytes) - first,
                    are_stores_aligned_ || values_.alignment().is_aligned(target, 0));
                if (plain != nullptr) values_.mark_buffer(plain, target->name);
            });
            first += hvx_bytes;
        }
    }
    for (const auto& write : writes) write();
    for (const Store& store : stores) {
        const uint64_t name = name_bit(store.target->name);
        std::erase_if(known_,
                      [&](const auto& entry) { return (entry.first->names_read & name) != 0; });
        loads_.forget(store.target->name);
    }
    values_.forget_loads();
}

/// An unaligned store takes both of a packet's slots for memory.
Value* HvxEmitter::test_alignment(const For& loop, std::span<const Store> stores) {
    std::vector<Expr> unknown;
    for (const auto& [target, value, mode] : stores) {
        if (target->op != Op::Load || !fits_lanes(value->type)) return nullptr;
        const int64_t step = bytes_advanced(target, loop);
        if (step == 0 || step % hvx_bytes != 0) return nullptr;
        if (!values_.alignment().is_aligned(target, 0)) unknown.push_back(target);
    }
    if (unknown.empty() || !is_bound_by_memory(stores)) return nullptr;
    Value* bits = b_.getInt32(0);
    for (const Expr& target : unknown) {
        Value* first = values_.address(in_first_iteration(target, loop));
        bits = b_.CreateOr(b_.CreatePtrToInt(first, b_.getInt32Ty()), bits);
    }
    return b_.CreateIsNull(b_.CreateAnd(bits, hvx_bytes - 1));
}

void HvxEmitter::store_each_iteration(const For& loop, llvm::BasicBlock* entry,
                                      std::span<const Store> stores, bool are_aligned) {
    are_stores_aligned_ = are_aligned;
    std::set<Symbol> written;
    for (const Store& one : stores) {
        expect(one);
        written.insert(one.target->name);
    }
    loads_.carry_through(loop, entry, written);
    values_.forget_loads();
    for (const Store& one : stores) store({&one, 1});
    loads_.end_iteration();
}

/// `count` registers that follow each other. With a `ratio`, each is computed from lanes that far
/// apart, and they are interleaved last.
std::vector<Value*> HvxEmitter::in_order(const Expr& e, int bytes, Progression lanes, int count,
                                         int ratio) {
    const int each = hvx_bytes / bytes;
    std::vector<Value*> parts;
    if (ratio == 1) {
        const bool by_halves = bytes < 4 && narrows(e) && reads_pairs(e);
        for (; std::ssize(parts) < count; lanes.first += each * lanes.stride) {
            const Picks picks = lanes.picks(each, e->type.lanes());
            parts.push_back(by_halves ? from_halves(e, picks) : lanes_of(e, picks));
        }
        return parts;
    }
    const auto half = [&](int parity) {
        return in_order(e, bytes, {lanes.first + (parity * lanes.stride), 2 * lanes.stride},
                        count / 2, ratio / 2);
    };
    const std::vector<Value*> even = half(0);
    const std::vector<Value*> odd = half(1);
    for (size_t i = 0; i < even.size(); ++i) {
        Value* pair = hvx_(HVX(vshuffvdd), {odd[i], even[i], b_.getInt32(-bytes)});
        parts.insert(parts.end(), {hvx_.half(pair, 0), hvx_.half(pair, 1)});
    }
    return parts;
}

/// Narrowing interleaves two registers. Here they hold the first and the second half of the lanes,
/// which are then dealt out again.
Value* HvxEmitter::from_halves(const Expr& e, const Picks& picks) {
    Picks mixed(picks.size());
    for (size_t i = 0; i < picks.size(); ++i)
        mixed[i] = picks[(i / 2) + (i % 2 * picks.size() / 2)];
    return hvx_(lane_bytes(picks) == 1 ? HVX(vdealb) : HVX(vdealh), {lanes_of(e, mixed)});
}

Value* HvxEmitter::extract(const Expr& e) {
    const Expr& vector = e[0];
    if (!fits_lanes(e->type)) {
        Value* place = LaneLoop(hvx_, values_, std::bind_front(&HvxEmitter::spilled, this))
                           .evaluate(vector, e->lanes, e->type.bytes());
        return b_.CreateLoad(values_.memory_type(e->type), place);
    }
    Picks picks(hvx_bytes / e->type.bytes(), any_lane);
    picks[0] = e->lanes[0];
    Value* word = hvx_(HVX(extractw), {lanes_of(vector, picks), b_.getInt32(0)});
    return b_.CreateTrunc(word, llvm_type(b_.getContext(), e->type));
}

Value* HvxEmitter::lanes_of(const Expr& e, const Picks& picks) {
    if (are_all_free(picks)) return hvx_.in_lanes(hvx_.zero(), lane_bytes(picks));
    // Requests that differ only in the lanes that do not matter share a register.
    const std::optional<Progression> even = progression_of(picks);
    const Picks whole = even ? even->picks(picks.size(), e->type.lanes()) : picks;
    Value*& known = known_[e][whole];
    if (known == nullptr) known = hvx_.in_lanes(choose(e, whole), lane_bytes(picks));
    return known;
}

Value* HvxEmitter::choose(const Expr& e, const Picks& picks) {
    if (is_free_vector(e)) return constant(e, picks);
    if (e->op == Op::Shuffle) return shuffled(e, picks);
    if (e->op == Op::Likely) return lanes_of(e[0], picks);
    if (e->op == Op::Load && !e->type.is_bool()) return loaded(e, picks);
    if (is_integer_cast(e) && e[0]->type.bits() == e->type.bits()) return lanes_of(e[0], picks);

    const int count = static_cast<int>(picks.size());
    const std::optional<Progression> even = progression_of(picks);
    if (!even && !narrows(e)) return permuted(e, picks);
    if (even && even->stride == 1 && even->first > 0 && even->first % count != 0) {
        const int offset = even->first % count;
        const auto block = [&](int first) {
            return lanes_of(e, Progression{first}.picks(count, e->type.lanes()));
        };
        Value* low = block(even->first - offset);
        return hvx_.window(low, block(even->first - offset + count), offset * lane_bytes(picks));
    }
    if (e->type.is_bool()) return mask(e, picks);
    if (Value* own = special(e, picks)) return own;
    return operation(e, picks);
}

Value* HvxEmitter::operation(const Expr& e, const Picks& picks) {
    if (is_integer_cast(e)) return resized(e[0], picks);
    const int bytes = lane_bytes(picks);
    if (e->op == Op::Cast && e[0]->type.is_bool()) {
        Value* ones = lanes_of(e[0], picks);
        return b_.CreateAnd(ones, llvm::ConstantInt::get(ones->getType(), 1));
    }
    if (e->op == Op::Select) {
        Value* holds = b_.CreateIsNotNull(lanes_of(e[0], picks));
        Value* first = lanes_of(e[1], picks);
        return b_.CreateSelect(holds, first, lanes_of(e[2], picks));
    }
    const auto has_own_lanes = [&](const Expr& arg) {
        return is_integer_vector(arg) && arg->type.bytes() == bytes;
    };
    const bool divides = (e->op == Op::Div || e->op == Op::Mod) && !only_integer(e[1]);
    if (e->op == Op::Gather || e->op == Op::Math || divides ||
        !std::ranges::all_of(e->args, has_own_lanes))
        return by_lanes(e, picks);
    std::vector<Value*> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) operands.push_back(lanes_of(arg, picks));
    return emit_operation(b_, with_lane_count(e, static_cast<int>(picks.size())), operands);
}

Value* HvxEmitter::mask(const Expr& e, const Picks& picks) {
    const int bytes = lane_bytes(picks);
    const int lanes = e->type.lanes();
    if (e->op == Op::Load) {
        const Expr stored = named(Op::Load, Int(8, lanes), e->name, e->args);
        return b_.CreateNeg(resized(stored, picks));
    }
    if (primitive_of(e) == Primitive::lane_span) {
        const auto in_each_lane = [&](const Expr& index) {
            return make(Op::Broadcast, UInt(16, lanes), {cast(UInt(16), index)});
        };
        const Expr numbers = with_lanes(Op::Lanes, UInt(16), Progression().picks(lanes, lanes));
        return lanes_of(make(Op::Lt, e->type,
                             {operate(Op::Sub, numbers, in_each_lane(e[0])), in_each_lane(e[1])}),
                        picks);
    }
    const auto of = [&](int i) { return lanes_of(e[i], picks); };
    if (e[0]->type.is_bool()) {
        switch (e->op) {
        case Op::Not: return b_.CreateNot(of(0));
        case Op::And: return b_.CreateAnd(of(0), of(1));
        case Op::Or: return b_.CreateOr(of(0), of(1));
        case Op::Ne:
        case Op::Xor: return b_.CreateXor(of(0), of(1));
        case Op::Select: return operation(e, picks);
        default: return by_lanes(e, picks);
        }
    }
    if (e->op == Op::Gather || !fits_lanes(e[0]->type)) return by_lanes(e, picks);
    const Type own = Int(e[0]->type.bits(), lanes);
    if (own.bytes() != bytes)
        return resized(make(Op::Select, own, {e, splat(own, -1), splat(own, 0)}), picks);
    std::vector<Value*> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) operands.push_back(lanes_of(arg, picks));
    Value* holds = emit_operation(b_, with_lane_count(e, static_cast<int>(picks.size())), operands);
    return b_.CreateSExt(holds, hvx_.register_type(bytes));
}

Value* HvxEmitter::constant(const Expr& e, const Picks& picks) {
    llvm::Type* element = b_.getIntNTy(8 * lane_bytes(picks));
    if (e->op == Op::Broadcast) {
        const bool has_sign = e->type.is_bool() || is_signed(e->type);
        return b_.CreateVectorSplat(picks.size(),
                                    b_.CreateIntCast(values_(e[0]), element, has_sign));
    }
    std::vector<llvm::Constant*> elements;
    elements.reserve(picks.size());
    for (const int pick : picks) {
        const Wide number =
            pick == any_lane ? 0 : Scalar::of_int(e->type.element_of(), e->lanes[pick]).as_int();
        const llvm::APInt bits(64, static_cast<uint64_t>(e->type.is_bool() ? -number : number));
        elements.push_back(
            llvm::ConstantInt::get(element, bits.trunc(element->getIntegerBitWidth())));
    }
    return llvm::ConstantVector::get(elements);
}

Value* HvxEmitter::resized(const Expr& e, const Picks& picks) {
    const int bytes = lane_bytes(picks);
    const int own = e->type.bytes();
    if (own == bytes || are_all_free(picks)) return lanes_of(e, picks);
    if (is_free_vector(e)) return constant(e, picks);
    if (is_integer_cast(e) && (own > bytes || fits(e[0], e->type))) return resized(e[0], picks);
    if (own > 4) {
        // The low bits of these follow from the low bits of their operands.
        const bool is_modular = e->op == Op::Add || e->op == Op::Sub || e->op == Op::Mul;
        if (!is_modular) return by_lanes(e, picks);
        const Type type = Int(8 * bytes);
        return lanes_of(operate(e->op, make(Op::Cast, type.with_lanes(e->type.lanes()), {e[0]}),
                                make(Op::Cast, type.with_lanes(e->type.lanes()), {e[1]})),
                        picks);
    }
    if (own > bytes) {
        Value* even = resized(e, alternate_picks(picks, 0));
        return hvx_.in_lanes(hvx_.low_halves(even, resized(e, alternate_picks(picks, 1)), bytes),
                             bytes);
    }
    const bool has_sign = is_signed(e->type);
    const Expr half = own * 2 == bytes ? e : make(Op::Cast, e->type.with_bits(16), {e});
    const Located at = locate(half, picks, 2);
    const int count = static_cast<int>(picks.size());
    const std::optional<Progression> even = progression_of(picks);
    if (!at.is_dense && even && even->stride == 1) {
        const int which = even->first % (2 * count) == count ? 1 : 0;
        const Picks whole =
            Progression{even->first - (which * count)}.picks(2 * picks.size(), e->type.lanes());
        const auto id = bytes == 2 ? (has_sign ? HVX(vunpackb) : HVX(vunpackub))
                                   : (has_sign ? HVX(vunpackh) : HVX(vunpackuh));
        return hvx_.in_lanes(hvx_.half(hvx_(id, {lanes_of(half, whole)}), which), bytes);
    }
    const auto id =
        bytes == 2 ? (has_sign ? HVX(vsb) : HVX(vzb)) : (has_sign ? HVX(vsh) : HVX(vzh));
    return hvx_.in_lanes(hvx_.half(hvx_(id, {lanes_of(at.source, at.picks)}), at.phase), bytes);
}

HvxEmitter::Located HvxEmitter::locate(Expr e, Picks picks, int ratio) {
    for (;;) {
        if (e->op == Op::Shuffle) {
            std::array<Picks, 2> own = operand_picks(e, picks);
            const int side = are_all_free(own[0]) ? 1 : 0;
            if (!are_all_free(own[1 - side]) || are_all_free(own[side])) break;
            picks = std::move(own[side]);
            e = Expr(e[side]);
        } else if (is_integer_cast(e) && e[0]->type.bits() == e->type.bits()) {
            e = Expr(e[0]);
        } else {
            break;
        }
    }
    const size_t count = picks.size() * ratio;
    const std::optional<Progression> even = progression_of(picks);
    if (!even || even->first < 0 || even->stride <= 0 || even->stride % ratio != 0) {
        Picks spread(count, any_lane);
        for (size_t i = 0; i < picks.size(); ++i) spread[i * ratio] = picks[i];
        return {e, std::move(spread)};
    }
    const int stride = even->stride / ratio;
    if (e->op != Op::Load || stride != 1) {
        const int phase = even->first / stride % ratio;
        return {e,
                Progression{even->first - (phase * stride), stride}.picks(count, e->type.lanes()),
                phase, true};
    }
    // Neighbouring taps then fall in one register, though they are different loads.
    const auto [lo, hi] = loads_.reach_of(e);
    const int length = static_cast<int>(count);
    int phase = (even->first - lo) % ratio;
    if (const int least = even->first + length - hi;
        least > phase && least < ratio && least <= even->first - lo)
        phase = least;
    const int first = even->first - phase;
    const int lanes = std::min(length, hi - first);
    if (lanes < 2) return {e, Progression{even->first}.picks(count, e->type.lanes()), 0, true};
    return {named(Op::Load, e->type.with_lanes(lanes), e->name, {e[0] + first}),
            Progression().picks(count, lanes), phase, true};
}

Value* HvxEmitter::shuffled(const Expr& e, const Picks& picks) {
    const auto [first, second] = operand_picks(e, picks);
    if (are_all_free(second)) return lanes_of(e[0], first);
    if (are_all_free(first)) return lanes_of(e[1], second);
    const int bytes = lane_bytes(picks);
    const Picks even = alternate_picks(first, 0);
    const Picks odd = alternate_picks(second, 1);
    const auto is_one = [](const Picks& half) {
        const std::optional<Progression> found = progression_of(half);
        return found && found->stride == 1;
    };
    if (!e->type.is_bool() && are_all_free(alternate_picks(first, 1)) &&
        are_all_free(alternate_picks(second, 0)) && is_one(even) && is_one(odd)) {
        const int count = static_cast<int>(picks.size());
        // Where a side fills only half a register, its narrowing can leave room for the other.
        if (bytes < 4 && e[0]->type.lanes() < count && narrows(e[0]) && narrows(e[1])) {
            Value* low = lanes_of(e[0], first);
            Picks turned = second;
            std::ranges::rotate(turned, turned.begin() + 1);
            return hvx_.low_halves(low, lanes_of(e[1], turned), bytes);
        }
        const int which = progression_of(even)->first % count == count / 2 ? 1 : 0;
        const auto whole = [&](int side, const Picks& half) {
            const Progression lanes{progression_of(half)->first - (which * count / 2)};
            return lanes_of(e[side], lanes.picks(count, e[side]->type.lanes()));
        };
        Value* low = whole(0, even);
        return hvx_.half(hvx_(HVX(vshuffvdd), {whole(1, odd), low, b_.getInt32(-bytes)}), which);
    }
    std::vector<llvm::Constant*> sides;
    sides.reserve(picks.size());
    for (const int pick : first) sides.push_back(b_.getInt1(pick != any_lane));
    Value* one = lanes_of(e[0], first);
    return b_.CreateSelect(llvm::ConstantVector::get(sides), one, lanes_of(e[1], second));
}

Value* HvxEmitter::loaded(const Expr& e, const Picks& picks) {
    const std::optional<Progression> even = progression_of(picks);
    if (even && even->stride == 1) return loads_.window(e, even->first);
    const int bytes = lane_bytes(picks);
    if (!even || even->first < 0 || even->stride <= 0 || even->stride % 2 != 0)
        return permuted(e, picks);
    const int stride = even->stride / 2;
    const int phase = even->first / stride % 2;
    const auto half = [&](int which) {
        const int first =
            even->first + (((which * static_cast<int>(picks.size())) - phase) * stride);
        return lanes_of(e, Progression{first, stride}.picks(picks.size(), e->type.lanes()));
    };
    Value* low = half(0);
    Value* high = half(1);
    if (bytes == 4) return hvx_.half(hvx_(HVX(vdealvdd), {high, low, b_.getInt32(-bytes)}), phase);
    return hvx_(bytes == 1 ? (phase == 0 ? HVX(vpackeb) : HVX(vpackob))
                           : (phase == 0 ? HVX(vpackeh) : HVX(vpackoh)),
                {high, low});
}

Value* HvxEmitter::permuted(const Expr& e, const Picks& picks) {
    const int count = static_cast<int>(picks.size());
    Value* result = nullptr;
    std::vector<int> kept(count, llvm::PoisonMaskElem);
    for (int first = 0; first < e->type.lanes(); first += count) {
        const auto is_here = [&](int pick) { return pick >= first && pick < first + count; };
        if (std::ranges::none_of(picks, is_here)) continue;
        Value* block = lanes_of(e, Progression{first}.picks(count, e->type.lanes()));
        std::vector<int> order = kept;
        for (int i = 0; i < count; ++i) {
            if (!is_here(picks[i])) continue;
            order[i] = picks[i] - first + (result == nullptr ? 0 : count);
            kept[i] = i;
        }
        result = result == nullptr ? b_.CreateShuffleVector(block, order)
                                   : b_.CreateShuffleVector(result, block, order);
    }
    // The lanes that do not matter are still given to instructions that take the whole register.
    return b_.CreateFreeze(result);
}

Value* HvxEmitter::by_lanes(const Expr& e, const Picks& picks) {
    const int bytes = lane_bytes(picks);
    Value* lanes = LaneLoop(hvx_, values_, std::bind_front(&HvxEmitter::spilled, this))
                       .evaluate(e, picks, bytes);
    return b_.CreateFreeze(b_.CreateLoad(hvx_.register_type(bytes), lanes));
}

Value* HvxEmitter::spilled(const Expr& e, const Picks& picks) {
    if (!fits_lanes(e->type) || e->type.is_bool() || is_free_vector(e) || e->op == Op::Load ||
        e->op == Op::Shuffle || e->op == Op::Gather)
        return nullptr;
    const size_t count = hvx_bytes / e->type.bytes();
    Value* memory = hvx_.on_stack(static_cast<int>(picks.size()) * e->type.bytes());
    for (size_t first = 0; first < picks.size(); first += count) {
        Picks part(count, any_lane);
        std::copy_n(&picks[first], std::min(count, picks.size() - first), part.begin());
        Value* value = lanes_of(e, part);
        b_.CreateStore(value, b_.CreateConstGEP1_32(value->getType(), memory, first / count));
    }
    return memory;
}

}  // namespace tilewright::core
