#include "codegen/llvm/x86.h"

#include <llvm-c/Target.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "support/error.h"

namespace tilewright::core {
namespace {

const llvm::Target& x86_backend(const llvm::Triple& triple) {
    static const llvm::Target* const backend = [&] {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeX86AsmParser();
        std::string complaint;
        const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, complaint);
        if (found == nullptr) bug(complaint);
        return found;
    }();
    return *backend;
}

std::string features(const Target& target) {
    std::string list = "+sse4.1";
    if (target.has_feature(Target::AVX2)) list += ",+avx2,+fma,+f16c,+bmi,+bmi2";
    if (target.has_feature(Target::AVX512))
        list += ",+avx512f,+avx512cd,+avx512bw,+avx512dq,+avx512vl";
    if (target.has_feature(Target::AVX512_VBMI)) list += ",+avx512vbmi";
    if (target.has_feature(Target::AVX512_Zen4)) list += ",+avx512vnni";
    return list;
}

}  // namespace

std::unique_ptr<llvm::TargetMachine> x86_machine(const Target& target) {
    const llvm::Triple triple("x86_64-unknown-linux-gnu");
    llvm::TargetOptions options;
    options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
    return std::unique_ptr<llvm::TargetMachine>(x86_backend(triple).createTargetMachine(
        triple, "x86-64", features(target), options, llvm::Reloc::PIC_, llvm::CodeModel::Small,
        llvm::CodeGenOptLevel::Default));
}

void tune_for_x86(llvm::Function& function, const Target& target) {
    static const std::string host = llvm::sys::getHostCPUName().str();
    const std::string bits = std::to_string(8 * target.natural_vector_size(UInt(8)));
    function.addFnAttr("target-features", features(target));
    function.addFnAttr("tune-cpu", host);
    function.addFnAttr("prefer-vector-width", bits);
    function.addFnAttr("min-legal-vector-width", bits);
    function.addFnAttr("probe-stack", "inline-asm");
}

void fence_streamed_stores(llvm::IRBuilder<>& builder) {
    builder.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, {});
}

llvm::Value* opaque_word(llvm::IRBuilder<>& builder, llvm::Value* word) {
    auto* signature = llvm::FunctionType::get(word->getType(), {word->getType()}, false);
    llvm::CallInst* copy =
        builder.CreateCall(llvm::InlineAsm::get(signature, "", "=r,0", false), word);
    copy->setDoesNotAccessMemory();
    copy->setDoesNotThrow();
    copy->addFnAttr(llvm::Attribute::WillReturn);
    return copy;
}

}  // namespace tilewright::core
