#include "codegen/llvm/offload_calls.h"

#include <llvm/IR/Module.h>

#include "codegen/llvm/emulated.h"
#include "codegen/llvm/link.h"
#include "ir/walk.h"

namespace tilewright::core {
namespace {

using llvm::Value;

/// Whether the old elements of a caller's buffer cannot matter.
bool is_overwritten(const ExternalBuffer& buffer) {
    return buffer.stage != nullptr && find_all(buffer.stage->value, Op::Undef).empty();
}

}  // namespace

OffloadCalls::OffloadCalls(llvm::IRBuilder<>& builder, ValueEmitter& values,
                           const LoopProgram& program, const Target& dsp, Require require)
    : b_(builder),
      values_(values),
      program_(program),
      dsp_(dsp_program(program)),
      require_(std::move(require)) {
    llvm::Function* entry = b_.GetInsertBlock()->getParent();
    words_ = llvm::IRBuilder<>(&entry->front(), entry->front().begin())
                 .CreateAlloca(llvm::ArrayType::get(b_.getInt64Ty(), dsp_.loops.parameters.size()));
    session_ =
        call("tw_offload_begin", b_.getPtrTy(), {image_for(dsp), b_.getInt64(dsp_.arrays.size())});
    check();
    for (size_t i = 0; i < program.buffers.size(); ++i) {
        Value* number = number_of(program.buffers[i].name);
        if (number == nullptr) continue;
        Value* buffer =
            b_.CreateLoad(b_.getPtrTy(), b_.CreateConstGEP1_64(b_.getPtrTy(), entry->getArg(0), i));
        call("tw_offload_bind", b_.getVoidTy(),
             {number, buffer, b_.getInt64(is_overwritten(program.buffers[i]) ? 0 : 1)});
    }
}

/// A `tw_image`.
llvm::Constant* OffloadCalls::image_for(const Target& dsp) {
    const std::string object = link_dsp_object(dsp_.loops, dsp);
    const std::string linked = link_for_emulator(object, dsp);
    const auto data = [&](llvm::Constant* value) {
        auto* variable =
            new llvm::GlobalVariable(*b_.GetInsertBlock()->getModule(), value->getType(), true,
                                     llvm::GlobalValue::PrivateLinkage, value, "tw.dsp");
        variable->setAlignment(llvm::Align(sizeof(uint64_t)));
        return variable;
    };
    const auto bytes = [&](llvm::StringRef text) {
        return data(llvm::ConstantDataArray::getString(b_.getContext(), text));
    };
    return data(
        llvm::ConstantStruct::getAnon({bytes(object), b_.getInt64(object.size()), bytes(linked),
                                       b_.getInt64(linked.size()), bytes(emulator_for(dsp))}));
}

/// The session goes first, once there is one.
Value* OffloadCalls::call(const char* name, llvm::Type* result, std::vector<Value*> args) {
    if (session_ != nullptr) args.insert(args.begin(), session_);
    return call_runtime(b_, name, result, args);
}

Value* OffloadCalls::number_of(Symbol array) {
    const auto found = std::ranges::find(dsp_.arrays, array);
    return found == dsp_.arrays.end() ? nullptr : b_.getInt64(found - dsp_.arrays.begin());
}

void OffloadCalls::check() {
    require_(call("tw_offload_failure", b_.getPtrTy(), {}));
}

Value* OffloadCalls::run(const Produce& stage, Value* report) {
    const auto kernel = std::ranges::find(dsp_.kernels, &stage, &DspKernel::stage);
    if (kernel == dsp_.kernels.end()) return nullptr;
    const std::vector<Expr>& parameters = dsp_.loops.parameters;
    b_.CreateMemSet(words_, b_.getInt8(0), parameters.size() * sizeof(uint64_t), {});
    const auto pass = [&](const Expr& parameter, Value* value) {
        const size_t i = std::ranges::find(parameters, parameter) - parameters.begin();
        b_.CreateStore(value, b_.CreateConstGEP1_64(b_.getInt64Ty(), words_, i));
    };
    pass(parameters[0], b_.getInt64(kernel - dsp_.kernels.begin()));
    for (const auto& [array, writes] : kernel->arrays) {
        pass(ValueEmitter::buffer(array), call("tw_offload_to_dsp", b_.getInt64Ty(),
                                               {number_of(array), b_.getInt64(writes ? 1 : 0)}));
    }
    for (const Expr& value : kernel->values) pass(value, values_(value));
    Value* status =
        call("tw_offload_run", b_.getInt32Ty(),
             {words_, b_.getInt64(parameters.size()), report, b_.getInt64(program_.report_size)});
    check();
    return status;
}

void OffloadCalls::bring_to_host(const std::map<Symbol, bool>& arrays) {
    bool moves_any = false;
    for (const auto& [array, writes] : arrays) {
        Value* number = number_of(array);
        if (number == nullptr) continue;
        call("tw_offload_to_host", b_.getVoidTy(), {number, b_.getInt64(writes ? 1 : 0)});
        moves_any = true;
    }
    if (!moves_any) return;
    check();
    values_.forget_loads();
}

void OffloadCalls::renew(Symbol array, Value* memory, Value* bytes) {
    if (Value* number = number_of(array))
        call("tw_offload_renew", b_.getVoidTy(), {number, memory, bytes});
}

void OffloadCalls::fetch_outputs() {
    std::map<Symbol, bool> outputs;
    for (const ExternalBuffer& buffer : program_.buffers) {
        if (buffer.stage != nullptr) outputs[buffer.name] = false;
    }
    bring_to_host(outputs);
}

void OffloadCalls::close() {
    call("tw_offload_end", b_.getVoidTy(), {});
}

}  // namespace tilewright::core
