#include "codegen/llvm/statements.h"

#include <unordered_set>

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/atomics.h"
#include "codegen/llvm/backend.h"
#include "codegen/llvm/entry_arguments.h"
#include "codegen/llvm/hvx.h"
#include "codegen/llvm/hvx_loops.h"
#include "codegen/llvm/offload_calls.h"
#include "codegen/llvm/targets.h"
#include "codegen/llvm/values.h"
#include "codegen/stack_budget.h"
#include "ir/simplify.h"
#include "machine/target_support.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// Instructions. The entry has no loops, and LLVM's time grows faster than a function's length.
constexpr unsigned longest_optimised_entry = 3000;

/// The leaf that stands for the outcome of a loop's thread test, which the entry point evaluates.
Expr uses_threads(Symbol loop) {
    return variable(Symbol(fmt::format("{} uses threads", loop)), Bool());
}

class FunctionEmitter {
public:
    FunctionEmitter(llvm::Function* function, const Machine& machine, const HvxAlignment& alignment,
                    ValueEmitter::Import import, const LoopProgram& program, bool is_entry)
        : function_(function),
          machine_(machine),
          b_(BasicBlock::Create(function->getContext(), "entry", function)),
          values_(b_, machine, alignment, std::move(import)),
          program_(program),
          is_entry_(is_entry),
          exit_(block("exit")),
          status_(llvm::PHINode::Create(b_.getInt32Ty(), 1, "status", exit_)) {
        function->setDoesNotThrow();
        blocks_ = b_.CreateAlloca(b_.getPtrTy(), b_.getInt64(0));
        // This keeps the frame's set-up at the entry. LLVM would move it past live registers, and
        // the loop that probes a large frame overwrites r11 whatever that holds.
        b_.CreateStore(b_.getInt8(0), b_.CreateAlloca(b_.getInt8Ty()), true);
        BasicBlock* start = block("start");
        prologue_ = b_.CreateBr(start);
        b_.SetInsertPoint(start);
    }

    llvm::IRBuilder<>& builder() { return b_; }

    void offload_to(const Target& dsp) {
        const auto require_none = [this](Value* failure) {
            const Expr text = variable(Symbol("the DSP's failure"), index_type);
            values_.define(text, b_.CreatePtrToInt(failure, b_.getInt64Ty()));
            require(b_.CreateIsNull(failure), b_.getInt32(program_.offload_status), {text});
        };
        // What is read from the arguments must come before every path.
        values_(report_pointer());
        offloads_.emplace(b_, values_, program_, dsp, require_none);
    }

    void emit_body(const Stmt& body) {
        if (is_entry_) {
            for (const auto& [loop, test] : program_.thread_tests)
                values_.define(uses_threads(loop), values_(test));
        }
        emit(body);
        if (offloads_) offloads_->fetch_outputs();
        leave_with(b_.getInt32(0));
        b_.SetInsertPoint(exit_);
        if (offloads_) offloads_->close();
        if (streams_) fence_streamed_stores(b_);
        if (!slots_.empty()) {
            Value* count = b_.getInt64(slots_.size());
            blocks_->setOperand(0, count);
            call("tw_scratch_release_all", b_.getVoidTy(), {blocks_, count});
            llvm::IRBuilder<>(prologue_).CreateMemSet(
                blocks_, b_.getInt8(0), slots_.size() * function_->getDataLayout().getPointerSize(),
                {});
        }
        for (Value* held : kept_copies_)
            call("tw_kept_release", b_.getVoidTy(), {b_.CreateLoad(b_.getPtrTy(), held)});
        b_.CreateRet(status_);
    }

private:
    BasicBlock* block(const char* name) {
        return BasicBlock::Create(b_.getContext(), name, function_);
    }

    Value* call(const char* name, llvm::Type* result, llvm::ArrayRef<Value*> args) {
        return call_runtime(b_, name, result, args);
    }

    llvm::AllocaInst* on_stack(llvm::Type* element, int64_t count) {
        return llvm::IRBuilder<>(blocks_).CreateAlloca(llvm::ArrayType::get(element, count));
    }

    void leave_with(Value* status) {
        status_->addIncoming(status, b_.GetInsertBlock());
        b_.CreateBr(exit_);
    }

    void require(Value* condition, Value* status, const std::vector<Expr>& report = {}) {
        BasicBlock* failed = block("failed");
        BasicBlock* passed = block("passed");
        b_.CreateCondBr(condition, passed, failed);
        values_.enter();
        b_.SetInsertPoint(failed);
        for (size_t i = 0; i < report.size(); ++i) {
            // Tasks may fail together, and any one of their reports will do.
            Value* slot = b_.CreateConstGEP1_64(b_.getInt64Ty(), values_(report_pointer()), i);
            b_.CreateStore(values_(report[i]), slot)->setAtomic(llvm::AtomicOrdering::Monotonic);
        }
        leave_with(status);
        values_.leave();
        b_.SetInsertPoint(passed);
    }

    void emit(const Stmt& stmt) {
        if (!stmt) return;
        const bool was_synced = is_synced_;
        if (offloads_ && !is_synced_) {
            is_synced_ = !has_offloads(stmt, program_);
            const auto no_child = [](const Stmt&) { return Stmt(); };
            if (is_synced_ || stmt.as<Produce>() == nullptr)
                offloads_->bring_to_host(
                    outer_arrays(is_synced_ ? stmt : map_children(stmt, no_child)));
        }
        std::visit([this](const auto& kind) { this->emit(kind); }, (*stmt).kind);
        is_synced_ = was_synced;
    }

    void emit(const Block& block) {
        // Only a block that defines something needs a scope, and without one unrolled copies of a
        // statement share their loads.
        const bool defines = std::ranges::any_of(
            block.stmts, [](const Stmt& stmt) { return stmt.as<Let>() || stmt.as<Allocate>(); });
        if (defines) values_.enter();
        for (const Stmt& stmt : block.stmts) emit(stmt);
        if (defines) values_.leave();
    }

    void emit(const Let& let) { values_.define(let.var, values_(let.value)); }

    void emit(const For& loop) {
        Value* first = values_(loop.min);
        Value* last = values_(loop.max);
        values_.forget_loads();
        if (loop.kind == LoopKind::parallel) return emit_tasks(loop, first, last);
        if (machine_.arch == Target::Hexagon && (loop.max - loop.min)->range.hi < UINT32_MAX)
            return emit_on_hexagon(loop, first, last);
        BasicBlock* before = b_.GetInsertBlock();
        // The name shows in annotated assembly, and says whose loop it is.
        BasicBlock* body = block(loop.var->name.str().c_str());
        BasicBlock* after = block("after");
        values_.enter(b_.CreateCondBr(b_.CreateICmpSLE(first, last), body, after));
        b_.SetInsertPoint(body);
        llvm::PHINode* counter = b_.CreatePHI(b_.getInt64Ty(), 2);
        counter->addIncoming(first, before);
        values_.define(loop.var, counter);
        emit(loop.body);
        counter->addIncoming(b_.CreateNSWAdd(counter, b_.getInt64(1)), b_.GetInsertBlock());
        b_.CreateCondBr(b_.CreateICmpNE(counter, last), body, after);
        values_.leave();
        b_.SetInsertPoint(after);
    }

    void emit_on_hexagon(const For& loop, Value* first, Value* last) {
        const std::vector<Store> stores =
            values_.selects_hvx() ? vector_stores_of(loop) : std::vector<Store>();
        const auto version = [&](bool is_aligned) {
            emit_counted(loop, first, last, stores, is_aligned);
        };
        if (Value* is_aligned = HvxEmitter(b_, values_).test_alignment(loop, stores))
            return emit_both(is_aligned, version);
        version(false);
    }

    /// Hexagon has loops in hardware, for a count of 32 bits. Any `stores` stand for the body.
    void emit_counted(const For& loop, Value* first, Value* last, std::span<const Store> stores,
                      bool are_aligned) {
        BasicBlock* entry = block("enter");
        BasicBlock* body = block(loop.var->name.str().c_str());
        BasicBlock* after = block("after");
        values_.enter(b_.CreateCondBr(b_.CreateICmpSLE(first, last), entry, after));
        b_.SetInsertPoint(entry);
        Value* count = b_.CreateAdd(b_.CreateTrunc(b_.CreateSub(last, first), b_.getInt32Ty()),
                                    b_.getInt32(1));
        b_.CreateBr(body);
        b_.SetInsertPoint(body);
        llvm::PHINode* done = b_.CreatePHI(b_.getInt32Ty(), 2);
        done->addIncoming(b_.getInt32(0), entry);
        values_.define(loop.var, b_.CreateNSWAdd(first, b_.CreateZExt(done, b_.getInt64Ty())));
        if (stores.empty()) {
            emit(loop.body);
        } else {
            HvxEmitter(b_, values_).store_each_iteration(loop, entry, stores, are_aligned);
        }
        Value* next = b_.CreateNUWAdd(done, b_.getInt32(1));
        done->addIncoming(next, b_.GetInsertBlock());
        llvm::Instruction* latch = b_.CreateCondBr(b_.CreateICmpNE(next, count), body, after);
        if (may_carry_through_memory(loop)) forbid_pipelining(*latch);
        values_.leave();
        b_.SetInsertPoint(after);
    }

    void emit_tasks(const For& loop, Value* first, Value* last) {
        const auto [task, closure] = outline(loop.var->name, loop.body, loop.var);
        Value* extent = b_.CreateAdd(b_.CreateSub(last, first), b_.getInt64(1));
        auto* signature = llvm::FunctionType::get(
            b_.getInt32Ty(), {b_.getPtrTy(), b_.getPtrTy(), b_.getInt64Ty(), b_.getInt64Ty()},
            false);
        const auto runner = [&](const char* name) {
            return function_->getParent()->getOrInsertFunction(name, signature).getCallee();
        };
        Value* run = runner("tw_parallel_for");
        if (program_.thread_tests.contains(loop.var->name))
            run = b_.CreateSelect(values_(uses_threads(loop.var->name)), run,
                                  runner("tw_serial_for"));
        pass_on(b_.CreateCall(signature, run, {task, closure, first, extent}));
    }

    void emit(const If& test) {
        const auto kept = std::ranges::find(program_.kept, test.condition, &KeptArrays::is_stale);
        if (kept != program_.kept.end()) return emit_kept(*kept, test.then);
        emit_both(values_(test.condition),
                  [&](bool holds) { emit(holds ? test.then : test.otherwise); });
    }

    /// Branches, and has `side` emit what runs where `condition` holds and where it fails.
    void emit_both(Value* condition, llvm::function_ref<void(bool)> side) {
        BasicBlock* then = block("then");
        BasicBlock* otherwise = block("else");
        BasicBlock* after = block("after");
        b_.CreateCondBr(condition, then, otherwise);
        for (const bool holds : {true, false}) {
            values_.enter();
            b_.SetInsertPoint(holds ? then : otherwise);
            side(holds);
            b_.CreateBr(after);
            values_.leave();
        }
        b_.SetInsertPoint(after);
    }

    /// Runs `fill` unless a copy with the same key is kept. The function holds it until it returns.
    void emit_kept(const KeptArrays& kept, const Stmt& fill) {
        llvm::Type* pointer = b_.getPtrTy();
        Value* held = kept_copies_.emplace_back(on_stack(pointer, 1));
        llvm::IRBuilder<>(prologue_).CreateStore(llvm::Constant::getNullValue(pointer), held);
        const auto hold = [&](Value* copy) {
            b_.CreateStore(copy, held);
            return copy;
        };
        const auto define_arrays = [&] {
            Value* copy = b_.CreateLoad(pointer, held);
            for (const auto& [name, offset] : kept.offsets)
                values_.define(ValueEmitter::buffer(name), b_.CreatePtrAdd(copy, values_(offset)));
        };
        Value* slots = function_->getParent()->getOrInsertGlobal(
            kept_slots_name, llvm::ArrayType::get(pointer, program_.kept.size()));
        Value* place = b_.CreateConstGEP1_64(pointer, slots, &kept - program_.kept.data());
        Value* key = as_words(kept.key);
        Value* words = b_.getInt64(kept.key.size());
        BasicBlock* stale = block("stale");
        BasicBlock* after = block("after");
        Value* found = hold(call("tw_kept_find", pointer, {place, key, words}));
        b_.CreateCondBr(b_.CreateIsNull(found), stale, after);

        values_.enter();
        b_.SetInsertPoint(stale);
        Value* fresh =
            hold(call("tw_kept_create", pointer, {place, key, words, values_(kept.bytes)}));
        require(b_.CreateIsNotNull(fresh), b_.getInt32(kept.status), {kept.bytes});
        define_arrays();
        emit(fill);
        if (streams_) fence_streamed_stores(b_);
        call("tw_kept_publish", b_.getVoidTy(), {place, fresh});
        b_.CreateBr(after);
        values_.leave();
        b_.SetInsertPoint(after);
        define_arrays();
    }

    /// The bits of some scalars, on the stack, in 64 each.
    Value* as_words(const std::vector<Expr>& scalars) {
        Value* words = on_stack(b_.getInt64Ty(), std::ssize(scalars));
        for (size_t i = 0; i < scalars.size(); ++i) {
            Value* value = values_(scalars[i]);
            value = b_.CreateBitCast(value, b_.getIntNTy(value->getType()->getScalarSizeInBits()));
            b_.CreateStore(b_.CreateZExt(value, b_.getInt64Ty()),
                           b_.CreateConstGEP1_64(b_.getInt64Ty(), words, i));
        }
        return words;
    }

    bool is_kept(Symbol array) const {
        return std::ranges::any_of(program_.kept, [&](const KeptArrays& kept) {
            return std::ranges::count(kept.offsets, array, &std::pair<Symbol, Expr>::first) != 0;
        });
    }

    void emit(const Store& store) {
        streams_ |= store.mode == StoreMode::streaming;
        if (store.mode == StoreMode::atomic) return update_atomically(b_, values_, store);
        values_.store({&store, 1});
    }

    void emit(const Together& together) {
        std::vector<Store> stores;
        stores.reserve(together.stores.size());
        for (const Stmt& store : together.stores) stores.push_back(*store.as<Store>());
        if (stores.front().mode != StoreMode::atomic) return values_.store(stores);
        Value* element = values_.address(stores.front().target);
        call("tw_lock", b_.getVoidTy(), {element});
        values_.forget_loads();
        values_.store(stores);
        call("tw_unlock", b_.getVoidTy(), {element});
    }

    void emit(const Print& print) {
        Value* values = as_words(print.values);
        call("tw_print", b_.getVoidTy(), {b_.CreateGlobalString(print.message), values});
    }

    void emit(const Prefetch& prefetch) {
        Value* for_reading = b_.getInt32(0);
        // The first cache follows too few misses at once to hide memory's latency.
        Value* into_second_cache = b_.getInt32(2);
        Value* as_data = b_.getInt32(1);
        b_.CreateIntrinsic(
            llvm::Intrinsic::prefetch, {b_.getPtrTy()},
            {values_.address(prefetch.target), for_reading, into_second_cache, as_data});
    }

    void emit(const Copy& copy) {
        Value* bytes = b_.CreateMul(values_(copy.count), b_.getInt64(copy.to->type.bytes()));
        b_.CreateMemCpy(values_.address(copy.to), {}, values_.address(copy.from), {}, bytes);
        values_.forget_loads();
    }

    void emit(const Transfer& transfer) {
        llvm::SmallVector<Value*> args;
        for (const Expr& place : transfer.places) args.push_back(values_.address(place));
        if (!args.empty()) args.push_back(as_words(transfer.values));
        call(transfer.hook(), b_.getVoidTy(), args);
        values_.forget_loads();
    }

    void emit(const Realize& /*unlowered*/) {
        bug("storage reached code generation without a layout");
    }

    void emit(const Produce& produce) {
        if (!is_entry_) return emit(produce.body);
        if (Value* status =
                offloads_ ? offloads_->run(produce, values_(report_pointer())) : nullptr)
            return pass_on(status);
        const auto [function, closure] = outline(produce.stage, produce.body, {});
        add_clock(produce.stage, llvm::Instruction::Sub);
        pass_on(b_.CreateCall(function, {closure, b_.getInt64(0)}));
        add_clock(produce.stage, llvm::Instruction::Add);
        values_.forget_loads();
    }

    /// Adds the present time to a timed stage's slot of the report, or takes it away.
    void add_clock(Symbol stage, llvm::Instruction::BinaryOps sign) {
        const std::vector<Symbol>& timed = program_.timed;
        const size_t i = std::ranges::find(timed, stage) - timed.begin();
        if (i == timed.size()) return;
        Value* total = b_.CreateConstGEP1_64(b_.getInt64Ty(), values_(report_pointer()),
                                             program_.report_size + i);
        Value* now = call("tw_nanoseconds", b_.getInt64Ty(), {});
        b_.CreateStore(b_.CreateBinOp(sign, b_.CreateLoad(b_.getInt64Ty(), total), now), total);
    }

    void emit(const Allocate& allocate) {
        if (is_kept(allocate.name)) return;
        const Expr pointer = ValueEmitter::buffer(allocate.name);
        const Expr bytes = make(Op::Mul, index_type,
                                {allocate.count, int_constant(index_type, allocate.type.bytes())});
        // The two sides of a test, and unrolled copies, can allocate under one name.
        on_heap_.erase(allocate.name);
        const int64_t budget = stack_budget(allocate.memory);
        if (allocate.memory != MemoryType::Heap && bytes->range.hi <= budget - stack_used_) {
            stack_used_ += std::max<int64_t>(bytes->range.hi, 1);
            llvm::AllocaInst* memory =
                on_stack(b_.getInt8Ty(), std::max<int64_t>(bytes->range.hi, 1));
            memory->setAlignment(llvm::Align(std::max(cache_line_bytes, machine_.vector_bytes)));
            if (offloads_) offloads_->renew(allocate.name, memory, values_(bytes));
            return values_.define(pointer, memory);
        }
        on_heap_.insert(allocate.name);
        Value* memory = call("tw_scratch_acquire", b_.getPtrTy(), {values_(bytes)});
        b_.CreateStore(memory, slot(allocate.name));
        require(b_.CreateIsNotNull(memory), b_.getInt32(allocate.status), {bytes});
        if (offloads_) offloads_->renew(allocate.name, memory, values_(bytes));
        values_.define(pointer, memory);
    }

    void emit(const Free& free) {
        if (offloads_)
            offloads_->renew(free.name, llvm::ConstantPointerNull::get(b_.getPtrTy()),
                             b_.getInt64(0));
        if (!on_heap_.contains(free.name)) return;
        call("tw_scratch_release", b_.getVoidTy(), {values_(ValueEmitter::buffer(free.name))});
        b_.CreateStore(llvm::ConstantPointerNull::get(b_.getPtrTy()), slot(free.name));
    }

    void emit(const Check& check) {
        require(values_(check.condition), b_.getInt32(check.status), check.values);
    }

    /// Where a block of scratch is noted, so that a failure can release it.
    Value* slot(Symbol name) {
        return b_.CreateConstGEP1_64(b_.getPtrTy(), blocks_,
                                     slots_.try_emplace(name, slots_.size()).first->second);
    }

    void pass_on(Value* status) { require(b_.CreateIsNull(status), status); }

    /// Makes `body` a `tw_task`, and fills a closure with what it uses of this function.
    std::pair<llvm::Function*, Value*> outline(Symbol name, const Stmt& body, const Expr& index) {
        auto* signature =
            llvm::FunctionType::get(b_.getInt32Ty(), {b_.getPtrTy(), b_.getInt64Ty()}, false);
        auto* task = llvm::Function::Create(signature, llvm::Function::InternalLinkage,
                                            "tw." + llvm::StringRef(name.str()).split('\0').first,
                                            function_->getParent());
        std::vector<Expr> captured;
        const auto field = [](llvm::IRBuilder<>& builder, Value* closure, size_t i) {
            return builder.CreateConstGEP1_64(builder.getInt64Ty(), closure, i);
        };
        FunctionEmitter inner(
            task, machine_, values_.alignment(),
            [&](const Expr& leaf) -> Value* {
                const size_t i = std::ranges::find(captured, leaf) - captured.begin();
                if (i == captured.size()) captured.push_back(leaf);
                llvm::Type* type = leaf->op == Op::Address ? b_.getPtrTy()
                                                           : llvm_type(b_.getContext(), leaf->type);
                return inner.b_.CreateLoad(type, field(inner.b_, task->getArg(0), i));
            },
            program_, false);
        if (index) inner.values_.define(index, task->getArg(1));
        inner.emit_body(body);

        Value* closure = on_stack(b_.getInt64Ty(), static_cast<int64_t>(captured.size()));
        for (size_t i = 0; i < captured.size(); ++i)
            b_.CreateStore(values_(captured[i]), field(b_, closure, i));
        return {task, closure};
    }

    llvm::Function* function_;
    const Machine& machine_;
    llvm::IRBuilder<> b_;
    ValueEmitter values_;
    const LoopProgram& program_;
    bool is_entry_;
    BasicBlock* exit_;
    llvm::PHINode* status_;
    llvm::Instruction* prologue_ = nullptr;
    llvm::AllocaInst* blocks_ = nullptr;
    std::unordered_map<Symbol, size_t> slots_;
    std::unordered_set<Symbol> on_heap_;
    /// Where each kept copy in use is noted.
    std::vector<Value*> kept_copies_;
    int64_t stack_used_ = 0;
    bool streams_ = false;
    std::optional<OffloadCalls> offloads_;
    /// Whether the CPU has all that the present statement needs.
    bool is_synced_ = false;
};

}  // namespace

void define_kept_slots(llvm::Module& module) {
    if (llvm::GlobalVariable* slots = module.getGlobalVariable(kept_slots_name)) {
        slots->setInitializer(llvm::Constant::getNullValue(slots->getValueType()));
        slots->setLinkage(llvm::GlobalValue::InternalLinkage);
    }
}

void emit_program(const LoopProgram& program, const Target& target, llvm::Module& module) {
    const Machine machine = host_machine(target, 1);
    const HvxAlignment alignment(target.arch == Target::Hexagon ? program.body : Stmt());
    llvm::Type* pointer = llvm::PointerType::getUnqual(module.getContext());
    auto* signature = llvm::FunctionType::get(llvm::Type::getInt32Ty(module.getContext()),
                                              {pointer, pointer, pointer}, false);
    auto* entry =
        llvm::Function::Create(signature, llvm::Function::ExternalLinkage, entry_name, module);
    FunctionEmitter emitter(
        entry, machine, alignment,
        [&](const Expr& leaf) { return read_argument(emitter.builder(), program, leaf); }, program,
        true);
    if (!program.offloaded.empty()) emitter.offload_to(*offload_target(target));
    emitter.emit_body(program.body);
    if (entry->getInstructionCount() > longest_optimised_entry) {
        entry->addFnAttr(llvm::Attribute::OptimizeNone);
        entry->addFnAttr(llvm::Attribute::NoInline);
    }
}

}  // namespace tilewright::core
