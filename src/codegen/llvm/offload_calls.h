// The CPU's side of the stages that run on the DSP: its calls of runtime/offload.h.
#pragma once

#include "codegen/llvm/values.h"
#include "lower/dsp_program.h"

namespace tilewright::core {

class OffloadCalls {
public:
    /// Emits a test that leaves the function unless the text at this address is null.
    using Require = std::function<void(llvm::Value* failure)>;

    /// Compiles the DSP's side, and opens a session. The builder is in the entry point.
    OffloadCalls(llvm::IRBuilder<>& builder, ValueEmitter& values, const LoopProgram& program,
                 const Target& dsp, Require require);

    /// Gives the kernel's status. Nothing if the stage is not one.
    llvm::Value* run(const Produce& stage, llvm::Value* report);
    /// Before the CPU touches these arrays, and writes those that are marked.
    void bring_to_host(const std::map<Symbol, bool>& arrays);
    /// An array of the pipeline's own has new memory, or with null has none.
    void renew(Symbol array, llvm::Value* memory, llvm::Value* bytes);
    void fetch_outputs();
    /// Every path that leaves the function ends here.
    void close();

private:
    llvm::Value* call(const char* name, llvm::Type* result, std::vector<llvm::Value*> args);
    /// Null if the DSP never touches it.
    llvm::Value* number_of(Symbol array);
    void check();
    llvm::Constant* image_for(const Target& dsp);

    llvm::IRBuilder<>& b_;
    ValueEmitter& values_;
    const LoopProgram& program_;
    DspProgram dsp_;
    Require require_;
    llvm::Value* session_ = nullptr;
    llvm::Value* words_ = nullptr;
};

}  // namespace tilewright::core
