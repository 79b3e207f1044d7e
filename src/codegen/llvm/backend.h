#pragma once

#include <memory>
#include <string>

#include "lower/lower.h"
#include "tilewright/target.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace tilewright::core {

/// The one symbol that a module exports. Its signature is `JitModule::Entry`.
constexpr const char* entry_name = "tw_entry";

/// Annotated assembly has LLVM's comments, which mark loops and spills.
enum class Artifact : uint8_t { object, assembly, annotated_assembly, llvm_assembly };

/// Optimised. Each function names its instruction set, so modules for several can be linked.
std::unique_ptr<llvm::Module> build_module(const LoopProgram& program, const Target& target,
                                           llvm::LLVMContext& context);

/// `target` is for the functions that name no instruction set.
std::string emit_module(llvm::Module& module, const Target& target, Artifact artifact);

/// Objects that link into the program, compiled side by side on up to `threads` threads.
std::vector<std::string> compile_in_parts(const LoopProgram& program, const Target& target,
                                          int threads);

std::string compile_module(const LoopProgram& program, const Target& target, Artifact artifact);

}  // namespace tilewright::core
