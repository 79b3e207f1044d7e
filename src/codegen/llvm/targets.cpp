#include "codegen/llvm/targets.h"

#include <llvm-c/Target.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "machine/target_support.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

const llvm::Target& backend_for(const llvm::Triple& triple) {
    register_backends();
    std::string complaint;
    const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, complaint);
    if (found == nullptr) bug(complaint);
    return *found;
}

/// The triple and the processor.
std::pair<const char*, const char*> platform_of(const Target& target) {
    if (target.arch == Target::Hexagon) return {"hexagon-unknown-linux-musl", "hexagonv66"};
    if (target.arch == Target::ARM) return {"aarch64-unknown-linux-gnu", "generic"};
    return {"x86_64-unknown-linux-gnu", "x86-64"};
}

std::string features(const Target& target) {
    if (target.arch == Target::Hexagon) return "+hvxv66,+hvx-length128b,-small-data";
    if (target.arch == Target::ARM)
        return target.has_feature(Target::ARMDotProd) ? "+neon,+dotprod" : "+neon";
    std::string list = "+sse4.1";
    if (target.has_feature(Target::AVX2)) list += ",+avx2,+fma,+f16c,+bmi,+bmi2";
    if (target.has_feature(Target::AVX512))
        list += ",+avx512f,+avx512cd,+avx512bw,+avx512dq,+avx512vl";
    if (target.has_feature(Target::AVX512_VBMI)) list += ",+avx512vbmi";
    if (target.has_feature(Target::AVX512_Zen4)) list += ",+avx512vnni";
    return list;
}

}  // namespace

void register_backends() {
    [[maybe_unused]] static const bool is_ready = [] {
        for (const auto initialize :
             {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC,
              LLVMInitializeX86AsmPrinter, LLVMInitializeX86AsmParser,
              LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target,
              LLVMInitializeAArch64TargetMC, LLVMInitializeAArch64AsmPrinter,
              LLVMInitializeAArch64AsmParser, LLVMInitializeHexagonTargetInfo,
              LLVMInitializeHexagonTarget, LLVMInitializeHexagonTargetMC,
              LLVMInitializeHexagonAsmPrinter})
            initialize();
        const auto set = [](const char* option, const char* value) {
            llvm::cl::getRegisteredOptions()[option]->addOccurrence(0, "", value);
        };
        // On AArch64, a load can advance its own pointer.
        set("lsr-preferred-addressing-mode", "postindexed");
        // qemu 7.2 misreads some packets that store and then load from the same place.
        set("slot1-store-slot0-load", "false");
        return true;
    }();
}

std::unique_ptr<llvm::TargetMachine> llvm_machine(const Target& target) {
    const auto [name, processor] = platform_of(target);
    const llvm::Triple triple(name);
    llvm::TargetOptions options;
    options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
    return std::unique_ptr<llvm::TargetMachine>(backend_for(triple).createTargetMachine(
        triple, processor, features(target), options, llvm::Reloc::PIC_, llvm::CodeModel::Small,
        llvm::CodeGenOptLevel::Default));
}

void tune_for(llvm::Function& function, const Target& target) {
    static const std::string host = llvm::sys::getHostCPUName().str();
    function.addFnAttr("target-features", features(target));
    if (!is_foreign(target)) function.addFnAttr("tune-cpu", host);
    if (target.arch == Target::Hexagon) return;
    const std::string bits = std::to_string(8 * target.natural_vector_size(UInt(8)));
    function.addFnAttr("prefer-vector-width", bits);
    function.addFnAttr("min-legal-vector-width", bits);
    function.addFnAttr("probe-stack", "inline-asm");
}

void hide_compared_floats(llvm::Function& function) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
        if (!llvm::isa<llvm::FCmpInst>(instruction)) continue;
        llvm::IRBuilder<> builder(&instruction);
        for (llvm::Use& operand : instruction.operands()) {
            if (operand->getType()->isFloatTy() || operand->getType()->isDoubleTy())
                operand = opaque_word(builder, operand);
        }
    }
}

void expand_choices_of_masks(llvm::Function& function) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(function))) {
        auto* choice = llvm::dyn_cast<llvm::SelectInst>(&instruction);
        const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(instruction.getType());
        if (choice == nullptr || type == nullptr || !type->isIntOrIntVectorTy(1)) continue;
        llvm::IRBuilder<> b(choice);
        llvm::Value* holds = choice->getCondition();
        if (holds->getType() != type) holds = b.CreateVectorSplat(type->getNumElements(), holds);
        llvm::Value* first = b.CreateAnd(b.CreateFreeze(choice->getTrueValue()), holds);
        llvm::Value* second = b.CreateFreeze(choice->getFalseValue());
        choice->replaceAllUsesWith(b.CreateOr(first, b.CreateAnd(second, b.CreateNot(holds))));
        choice->eraseFromParent();
    }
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
