#include "codegen/llvm/hvx_memory.h"

#include "codegen/llvm/hvx_loops.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using llvm::Value;

/// Each takes two of the 32 registers for the whole loop.
constexpr int most_carried_runs = 8;
constexpr int most_carried_vectors = 4;

Value* byte_after(llvm::IRBuilder<>& b, Value* address, int64_t distance) {
    return b.CreatePtrAdd(address, b.getInt32(static_cast<uint32_t>(distance)));
}

Value* low_bits_of(llvm::IRBuilder<>& b, Value* address) {
    return b.CreatePtrToInt(address, b.getInt32Ty());
}

Value* aligned_down(llvm::IRBuilder<>& b, Value* address) {
    return b.CreateIntrinsic(address->getType(), llvm::Intrinsic::ptrmask,
                             {address, b.getInt32(-hvx_bytes)});
}

/// The same load at distance 0 of its run, and its own distance in bytes.
std::pair<Expr, int64_t> split_distance(const Expr& load) {
    Affine index = affine(load[0]);
    const int64_t distance = std::exchange(index.constant, 0) * load->type.bytes();
    return {named(Op::Load, UInt(8 * load->type.bytes()), load->name, {index.expr()}), distance};
}

/// A value that is `first` when a loop starts.
llvm::PHINode* loop_value(llvm::BasicBlock* body, llvm::BasicBlock* entry, Value* first) {
    llvm::PHINode* phi = llvm::IRBuilder<>(body, body->begin()).CreatePHI(first->getType(), 2);
    phi->addIncoming(first, entry);
    return phi;
}

/// Its address in the first iteration, which is worked out at the end of `entry`.
Value* first_address(HvxBuilder hvx, ValueEmitter& values, const Expr& access, const For& loop,
                     llvm::BasicBlock* entry) {
    const llvm::IRBuilder<>::InsertPointGuard guard(hvx.ir);
    hvx.ir.SetInsertPoint(entry->getTerminator());
    return values.address(in_first_iteration(access, loop));
}

}  // namespace

void HvxLoads::expect(const Expr& value) {
    for (const Expr& load : find_all(value, Op::Load)) {
        if (load->type.is_scalar()) continue;
        const auto [origin, distance] = split_distance(load);
        Run whole{origin, distance, distance + (int64_t{load->type.lanes()} * load->type.bytes())};
        std::erase_if(runs_, [&](const Run& run) {
            if (run.origin != whole.origin || run.hi < whole.lo || whole.hi < run.lo) return false;
            whole.lo = std::min(whole.lo, run.lo);
            whole.hi = std::max(whole.hi, run.hi);
            return true;
        });
        runs_.push_back(std::move(whole));
    }
}

std::pair<HvxLoads::Run*, int64_t> HvxLoads::run_of(const Expr& load) {
    const auto [origin, distance] = split_distance(load);
    const auto found = std::ranges::find_if(runs_, [&](const Run& run) {
        return run.origin == origin && run.lo <= distance && distance < run.hi;
    });
    ensure(found != runs_.end(), "each load was expected");
    return {&*found, distance};
}

HvxLoads::Reach HvxLoads::reach_of(const Expr& load) {
    const auto [run, distance] = run_of(load);
    const int bytes = load->type.bytes();
    return {static_cast<int>((run->lo - distance) / bytes),
            static_cast<int>((run->hi - distance) / bytes)};
}

Value* HvxLoads::address_in(const Run& run, int64_t distance) {
    Value* origin = run.pointer != nullptr ? run.pointer : values_.address(run.origin);
    return byte_after(hvx_.ir, origin, distance);
}

Value* HvxLoads::read(Symbol array, Value* address, int alignment) {
    llvm::Instruction* load =
        hvx_.ir.CreateAlignedLoad(hvx_.register_type(4), address, llvm::Align(alignment));
    values_.mark_buffer(load, array);
    return load;
}

Value* HvxLoads::read_part(Symbol array, Value* address, int bytes) {
    llvm::IRBuilder<>& b = hvx_.ir;
    Value* last = read(array, aligned_down(b, byte_after(b, address, bytes - 1)));
    return hvx_(HVX(valignb),
                {last, read(array, aligned_down(b, address)), low_bits_of(b, address)});
}

Value* HvxLoads::window(const Expr& load, int offset) {
    const auto [run, distance] = run_of(load);
    return read_window(*run, distance + (int64_t{offset} * load->type.bytes()));
}

Value* HvxLoads::read_window(Run& run, int64_t distance) {
    Value*& known = run.windows[distance];
    if (known != nullptr) return known;
    // A window that sticks out of the run is a rotation of the nearest that does not.
    const int64_t inside = std::max(std::min(distance, run.hi - hvx_bytes), run.lo);
    if (inside != distance) {
        Value* turn = hvx_.ir.getInt32((distance - inside) & (hvx_bytes - 1));
        return known = hvx_(HVX(vror), {read_window(run, inside), turn});
    }
    if (!run.carried.empty()) {
        const int64_t place = distance - run.hi + (std::ssize(run.carried) * hvx_bytes);
        const size_t first = place / hvx_bytes;
        return known = hvx_.window(run.carried[first],
                                   run.carried[std::min(first + 1, run.carried.size() - 1)],
                                   static_cast<int>(place % hvx_bytes));
    }
    Value* address = address_in(run, distance);
    if (values_.alignment().is_aligned(run.origin, distance))
        return known = read(run.origin->name, address);
    if (run.hi - distance < hvx_bytes)
        return known = read_part(run.origin->name, address, static_cast<int>(run.hi - distance));
    return known = read(run.origin->name, address, 1);
}

void HvxLoads::forget(Symbol array) {
    for (Run& run : runs_) {
        if (run.origin->name == array || run.origin[0]->reads_memory) run.windows.clear();
    }
}

void HvxLoads::carry_through(const For& loop, llvm::BasicBlock* entry,
                             const std::set<Symbol>& written) {
    int room = most_carried_runs;
    for (Run& run : runs_) {
        const int64_t step = bytes_advanced(run.origin, loop);
        if (step == 0) continue;
        const int64_t overlap = run.hi - run.lo - step;
        Value* origin = first_address(hvx_, values_, run.origin, loop, entry);
        if (!written.contains(run.origin->name) && step > 0 && step % hvx_bytes == 0 &&
            step <= most_carried_vectors * hvx_bytes && overlap > 0 && overlap <= hvx_bytes &&
            room > 0) {
            --room;
            carry(run, static_cast<int>(step), origin, entry);
            continue;
        }
        llvm::PHINode* pointer = loop_value(hvx_.ir.GetInsertBlock(), entry, origin);
        next_values_.emplace_back(pointer, byte_after(hvx_.ir, pointer, step));
        run.pointer = pointer;
    }
}

/// Each iteration reads just the `step` bytes that are new. The rest are in the last one's window.
void HvxLoads::carry(Run& run, int step, Value* origin, llvm::BasicBlock* entry) {
    llvm::IRBuilder<>& b = hvx_.ir;
    llvm::BasicBlock* body = b.GetInsertBlock();
    const auto carried = std::bind_front(loop_value, body, entry);
    const int overlap = static_cast<int>(run.hi - run.lo - step);
    const Symbol array = run.origin->name;
    b.SetInsertPoint(entry->getTerminator());
    Value* start = byte_after(b, origin, run.lo);
    Value* fresh = byte_after(b, start, overlap);
    Value* shift = b.CreateNeg(low_bits_of(b, fresh));
    llvm::PHINode* before = carried(hvx_(HVX(vror), {read(array, start, 1), b.getInt32(overlap)}));
    llvm::PHINode* earlier = carried(read(array, aligned_down(b, fresh)));
    llvm::PHINode* pointer = carried(aligned_down(b, byte_after(b, fresh, hvx_bytes - 1)));
    b.SetInsertPoint(body);

    run.carried = {before};
    Value* block = earlier;
    for (int at = 0; at < step; at += hvx_bytes) {
        Value* next = read(array, byte_after(b, pointer, at));
        run.carried.push_back(hvx_(HVX(vlalignb), {next, block, shift}));
        block = next;
    }
    next_values_.insert(
        next_values_.end(),
        {{before, run.carried.back()}, {earlier, block}, {pointer, byte_after(b, pointer, step)}});
}

void HvxLoads::end_iteration() {
    for (const auto& [phi, value] : next_values_) phi->addIncoming(value, hvx_.ir.GetInsertBlock());
}

llvm::Instruction* store_register(HvxBuilder hvx, Value* value, Value* address, int bytes,
                                  bool is_aligned) {
    llvm::IRBuilder<>& b = hvx.ir;
    if (bytes >= hvx_bytes)
        return b.CreateAlignedStore(value, address, llvm::Align(is_aligned ? hvx_bytes : 1));
    std::vector<uint8_t> marks(hvx_bytes);
    std::fill_n(marks.begin(), bytes, 1);
    Value* wanted = llvm::ConstantDataVector::get(b.getContext(), marks);
    Value* shift = low_bits_of(b, address);
    Value* turned = hvx(HVX(vlalignb), {value, value, shift});
    const auto store = [&](Value* high, Value* low, Value* within) {
        Value* mask = hvx(HVX(vandvrt), {hvx(HVX(vlalignb), {high, low, shift}), b.getInt32(-1)});
        hvx(HVX(vS32b_qpred_ai), {mask, aligned_down(b, within), turned});
    };
    store(wanted, hvx.zero(), address);
    store(hvx.zero(), wanted, byte_after(b, address, bytes - 1));
    return nullptr;
}

}  // namespace tilewright::core
