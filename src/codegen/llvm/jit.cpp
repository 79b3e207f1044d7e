#include "codegen/llvm/jit.h"

#include <llvm-c/Core.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/TargetParser/Host.h>

#include <chrono>

#include "codegen/llvm/backend.h"
#include "codegen/llvm/simulated_dma.h"
#include "codegen/llvm/statements.h"
#include "codegen/llvm/targets.h"
#include "runtime/generated.h"
#include "runtime/kept.h"
#include "runtime/offload.h"
#include "support/error.h"
#include "support/mutex.h"

namespace tilewright::core {
namespace {

void expect_success(llvm::Error error) {
    if (error) fail_run({}, "cannot load the generated code: {}", llvm::toString(std::move(error)));
}

template <typename T>
T take(llvm::Expected<T> result) {
    expect_success(result.takeError());
    return std::move(*result);
}

int64_t nanoseconds_now() {
    return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

llvm::orc::SymbolMap runtime_symbols(llvm::orc::LLJIT& jit, void** kept_slots) {
    llvm::orc::SymbolMap symbols;
    const auto add = [&](const char* name, auto* function) {
        symbols[jit.mangleAndIntern(name)] = llvm::orc::ExecutorSymbolDef::fromPtr(function);
    };
    add("tw_parallel_for", tw_parallel_for);
    add("tw_serial_for", tw_serial_for);
    add("tw_scratch_acquire", tw_scratch_acquire);
    add("tw_scratch_release", tw_scratch_release);
    add("tw_scratch_release_all", tw_scratch_release_all);
    add("tw_kept_edition", tw_kept_edition);
    add("tw_kept_find", tw_kept_find);
    add("tw_kept_create", tw_kept_create);
    add("tw_kept_publish", tw_kept_publish);
    add("tw_kept_release", tw_kept_release);
    add(kept_slots_name, kept_slots);
    add("tw_offload_begin", tw_offload_begin);
    add("tw_offload_end", tw_offload_end);
    add("tw_offload_failure", tw_offload_failure);
    add("tw_offload_bind", tw_offload_bind);
    add("tw_offload_renew", tw_offload_renew);
    add("tw_offload_to_dsp", tw_offload_to_dsp);
    add("tw_offload_to_host", tw_offload_to_host);
    add("tw_offload_run", tw_offload_run);
    add("tw_dma_load", simulate_dma_load);
    add("tw_dma_store", simulate_dma_store);
    add("tw_dma_wait", simulate_dma_wait);
    add("tw_print", tw_print);
    add("tw_lock", tw_lock);
    add("tw_unlock", tw_unlock);
    add("tw_nanoseconds", nanoseconds_now);
    return symbols;
}

}  // namespace

JitModule::JitModule(const LoopProgram& program, const Target& target)
    : JitModule(compile_in_parts(program, target, tw_thread_count()), program.kept.size()) {}

JitModule::JitModule(const std::vector<std::string>& objects, size_t kept_slots) {
    const ForkGuard guard;
    register_backends();
    std::shared_ptr jit =
        take(llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create());
    const auto slots = std::make_shared<std::vector<void*>>(kept_slots);
    expect_success(jit->getMainJITDylib().define(
        llvm::orc::absoluteSymbols(runtime_symbols(*jit, slots->data()))));
    for (const std::string& object : objects)
        expect_success(jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)));
    entry_ = take(jit->lookup(entry_name)).toPtr<Entry>();
    code_.reset(jit.get(), [jit, slots](void* /*code*/) mutable {
        std::ranges::for_each(*slots, runtime::close_slot);
        const ForkGuard unloading;
        jit.reset();
    });
}

std::string backend_identity() {
    unsigned major = 0;
    unsigned minor = 0;
    unsigned patch = 0;
    LLVMGetVersion(&major, &minor, &patch);
    return fmt::format("{}.{}.{} {}", major, minor, patch, llvm::sys::getHostCPUName().str());
}

std::string to_assembly(const LoopProgram& program, const Target& target) {
    return compile_module(program, target, Artifact::assembly);
}

}  // namespace tilewright::core
