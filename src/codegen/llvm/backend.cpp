#include "codegen/llvm/backend.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include <future>
#include <map>

#include "codegen/llvm/arithmetic_small_floats.h"
#include "codegen/llvm/statements.h"
#include "codegen/llvm/targets.h"
#include "support/error.h"
#include "support/mutex.h"

namespace tilewright::core {
namespace {

/// The loops arrive vectorised, unrolled and with their invariants hoisted, so LLVM only tidies.
/// Its full pipeline takes four times as long and gives no faster code.
constexpr const char* pass_list =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,aggressive-instcombine,simplifycfg,"
    "loop-mssa(licm),early-cse,adce";

/// Instructions. Fewer take less time to compile than to copy to another thread.
constexpr size_t shortest_part = 1500;
constexpr int most_parts = 8;

class SkipHarmfulPasses : public llvm::OptPassGate {
public:
    explicit SkipHarmfulPasses(const Target& target) : is_x86_(target.arch == Target::X86) {}

    bool isEnabled() const override { return true; }
    bool shouldRunPass(llvm::StringRef pass, llvm::StringRef /*code*/) const override {
        // Strength reduction gives each row pointer a counter of its own in every loop of a nest,
        // and on x86 those spill. Addresses are a hoisted pointer plus one index already.
        if (is_x86_ && pass == "Loop Strength Reduction") return false;
        // Hexagon's vector combiner truncates a scaled product before the clamp that follows.
        if (pass == "hexagon-vc") return false;
        // This one drops a copy between register pairs though half of one has changed.
        return pass != "hexagon-rdf-opt";
    }

private:
    bool is_x86_;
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
        if (module.getTargetTriple().getArch() == llvm::Triple::hexagon)
            expand_choices_of_masks(function);
    }
}

std::unique_ptr<llvm::Module> raw_module(const LoopProgram& program, const Target& target,
                                         llvm::LLVMContext& context) {
    const std::unique_ptr<llvm::TargetMachine> machine = llvm_machine(target);
    auto module = std::make_unique<llvm::Module>("pipeline", context);
    module->setTargetTriple(machine->getTargetTriple());
    module->setDataLayout(machine->createDataLayout());
    if (target.has_feature(Target::AVX2)) allow_f16c(*module);
    emit_program(program, target, *module);
    for (llvm::Function& function : *module) {
        if (!function.isDeclaration()) tune_for(function, target);
        if (target.arch == Target::Hexagon) hide_compared_floats(function);
    }
    verify(*module);
    return module;
}

/// The part that each function with a body goes to, so that the parts are about equally long.
std::map<std::string, size_t> share_out(const llvm::Module& module, size_t parts) {
    std::multimap<unsigned, std::string, std::greater<>> by_length;
    for (const llvm::Function& function : module) {
        if (!function.isDeclaration())
            by_length.emplace(function.getInstructionCount(), function.getName());
    }
    std::vector<size_t> lengths(parts);
    std::map<std::string, size_t> owners;
    for (const auto& [length, name] : by_length) {
        const auto shortest = std::ranges::min_element(lengths);
        *shortest += length;
        owners[name] = shortest - lengths.begin();
    }
    return owners;
}

}  // namespace

std::unique_ptr<llvm::Module> build_module(const LoopProgram& program, const Target& target,
                                           llvm::LLVMContext& context) {
    auto module = raw_module(program, target, context);
    optimize(*module, *llvm_machine(target));
    return module;
}

std::vector<std::string> compile_in_parts(const LoopProgram& program, const Target& target,
                                          int threads) {
    const ForkGuard guard;
    llvm::LLVMContext context;
    const auto whole = raw_module(program, target, context);
    // Each part would hold the DSP's code.
    const size_t parts =
        std::clamp<size_t>(whole->getInstructionCount() / shortest_part, 1,
                           program.offloaded.empty() ? std::min(threads, most_parts) : 1);
    if (parts == 1) {
        optimize(*whole, *llvm_machine(target));
        return {emit_module(*whole, target, Artifact::object)};
    }
    for (llvm::Function& function : *whole) function.setLinkage(llvm::Function::ExternalLinkage);
    const std::map<std::string, size_t> owners = share_out(*whole, parts);
    // A context serves one thread, so each reads a copy.
    llvm::SmallString<0> bitcode;
    llvm::raw_svector_ostream out(bitcode);
    llvm::WriteBitcodeToFile(*whole, out);
    const auto compile = [&](size_t part) {
        llvm::LLVMContext own;
        const auto module = llvm::cantFail(llvm::getLazyBitcodeModule({bitcode, "pipeline"}, own));
        for (const auto& [name, owner] : owners) {
            if (owner != part) module->getFunction(name)->deleteBody();
        }
        llvm::cantFail(module->materializeAll());
        optimize(*module, *llvm_machine(target));
        return emit_module(*module, target, Artifact::object);
    };
    std::vector<std::future<std::string>> others;
    for (size_t part = 1; part < parts; ++part) others.push_back(std::async(compile, part));
    std::vector objects{compile(0)};
    for (auto& other : others) objects.push_back(other.get());
    return objects;
}

std::string emit_module(llvm::Module& module, const Target& target, Artifact artifact) {
    llvm::SmallString<0> bytes;
    llvm::raw_svector_ostream out(bytes);
    if (artifact == Artifact::llvm_assembly) {
        module.print(out, nullptr);
        return std::string(bytes);
    }
    const std::unique_ptr<llvm::TargetMachine> machine = llvm_machine(target);
    machine->Options.MCOptions.AsmVerbose = artifact == Artifact::annotated_assembly;
    SkipHarmfulPasses gate(target);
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
    const std::unique_ptr<llvm::Module> module = build_module(program, target, context);
    define_kept_slots(*module);
    return emit_module(*module, target, artifact);
}

}  // namespace tilewright::core
