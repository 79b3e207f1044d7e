#include "codegen/llvm/backend.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include "codegen/llvm/arithmetic_small_floats.h"
#include "codegen/llvm/statements.h"
#include "codegen/llvm/x86.h"
#include "support/error.h"
#include "support/mutex.h"

namespace tilewright::core {
namespace {

/// The loops arrive vectorised, unrolled and with their invariants hoisted, so LLVM only tidies.
/// Its full pipeline takes four times as long and gives no faster code.
constexpr const char* pass_list =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,aggressive-instcombine,simplifycfg,"
    "loop-mssa(licm),early-cse,adce";

/// Strength reduction gives each row pointer a counter of its own in every loop of a nest, and
/// those spill. Addresses are a hoisted pointer plus one index already.
class SkipStrengthReduction : public llvm::OptPassGate {
public:
    bool isEnabled() const override { return true; }
    bool shouldRunPass(llvm::StringRef pass, llvm::StringRef /*code*/) const override {
        return pass != "Loop Strength Reduction";
    }
};

/// On invalid IR LLVM would end the user's process.
void verify(const llvm::Module& module) {
    std::string complaint;
    llvm::raw_string_ostream complaints(complaint);
    if (llvm::verifyModule(module, &complaints)) bug(complaint);
}

void optimize(llvm::Module& module, llvm::TargetMachine& machine) {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(&machine);
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
    llvm::FunctionPassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, pass_list));
    for (llvm::Function& function : module) {
        if (!function.isDeclaration() && !function.hasOptNone()) passes.run(function, functions);
    }
}

}  // namespace

std::unique_ptr<llvm::Module> build_module(const LoopProgram& program, const Target& target,
                                           llvm::LLVMContext& context) {
    const std::unique_ptr<llvm::TargetMachine> machine = x86_machine(target);
    auto module = std::make_unique<llvm::Module>("pipeline", context);
    module->setTargetTriple(machine->getTargetTriple());
    module->setDataLayout(machine->createDataLayout());
    if (target.has_feature(Target::AVX2)) allow_f16c(*module);
    emit_program(program, *module);
    for (llvm::Function& function : *module) {
        if (!function.isDeclaration()) tune_for_x86(function, target);
    }
    verify(*module);
    optimize(*module, *machine);
    return module;
}

std::string emit_module(llvm::Module& module, const Target& target, Artifact artifact) {
    llvm::SmallString<0> bytes;
    llvm::raw_svector_ostream out(bytes);
    if (artifact == Artifact::llvm_assembly) {
        module.print(out, nullptr);
        return std::string(bytes);
    }
    const std::unique_ptr<llvm::TargetMachine> machine = x86_machine(target);
    SkipStrengthReduction gate;
    module.getContext().setOptPassGate(gate);
    llvm::legacy::PassManager emitter;
    const auto kind = artifact == Artifact::object ? llvm::CodeGenFileType::ObjectFile
                                                   : llvm::CodeGenFileType::AssemblyFile;
    ensure(!machine->addPassesToEmitFile(emitter, out, nullptr, kind), "LLVM can emit this target");
    emitter.run(module);
    return std::string(bytes);
}

std::string compile_module(const LoopProgram& program, const Target& target, Artifact artifact) {
    const ForkGuard guard;
    llvm::LLVMContext context;
    return emit_module(*build_module(program, target, context), target, artifact);
}

}  // namespace tilewright::core
