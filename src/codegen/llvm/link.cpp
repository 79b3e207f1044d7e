#include "codegen/llvm/link.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/xxhash.h>

#include "codegen/llvm/embedded.h"
#include "codegen/llvm/statements.h"
#include "support/error.h"
#include "support/mutex.h"
#include "support/overloaded.h"

namespace tilewright::core {
namespace {

using llvm::Constant;
using llvm::GlobalValue;

template <typename T>
T or_bug(llvm::Expected<T> result) {
    if (!result) bug(llvm::toString(result.takeError()));
    return std::move(*result);
}

/// Of all the copies of a group in a program the linker keeps one, so all pipelines share one pool.
/// The copies of two releases are both kept, and the first defines the symbols.
std::unique_ptr<llvm::Module> load_runtime(const Target& target, llvm::LLVMContext& context) {
    const bool is_arm = target.arch == Target::ARM;
    const llvm::StringRef bitcode = target.arch == Target::Hexagon ? hexagon_runtime()
                                    : is_arm                       ? aarch64_runtime()
                                                                   : x86_64_runtime();
    if (bitcode.empty()) {
        fail({},
             "this build of Tilewright cannot write libraries for {}\n  install Debian's package "
             "libstdc++-12-dev-{}-cross, and build it again",
             target.to_string(), is_arm ? "arm64" : "amd64");
    }
    auto module = or_bug(llvm::parseBitcodeFile({bitcode, "runtime"}, context));
    llvm::Comdat* group =
        module->getOrInsertComdat(fmt::format("tw_runtime_{:x}", llvm::xxh3_64bits(bitcode)));
    for (llvm::GlobalObject& object : module->global_objects()) {
        if (object.isDeclarationForLinker()) continue;
        const llvm::StringRef name = object.getName();
        if (name.starts_with("tw_") || name.starts_with("halide_") || object.hasWeakAnyLinkage()) {
            object.setLinkage(GlobalValue::WeakAnyLinkage);
        } else if (!object.hasLocalLinkage()) {
            object.setLinkage(GlobalValue::InternalLinkage);
        }
        object.setComdat(group);
    }
    for (llvm::GlobalAlias& alias : module->aliases())
        alias.setLinkage(GlobalValue::InternalLinkage);
    return module;
}

class LibraryBuilder {
public:
    explicit LibraryBuilder(llvm::Module& module)
        : module_(module), context_(module.getContext()), b_(context_) {}

    void add(const ExportedFunction& exported) {
        llvm::GlobalVariable* description = words(exported.description);
        const auto call_runtime = [&](llvm::Value* arguments) {
            b_.CreateRet(b_.CreateCall(module_.getFunction("tw_call_1"), {description, arguments}));
        };
        call_runtime(begin(exported.symbol + "_argv", b_.getInt32Ty(), {b_.getPtrTy()})->getArg(0));

        begin(exported.symbol + "_metadata", b_.getPtrTy(), {});
        b_.CreateRet(description->getInitializer()->getAggregateElement(0U));

        std::vector<llvm::Type*> types;
        types.reserve(exported.parameters.size());
        for (const auto& parameter : exported.parameters) types.push_back(c_type(parameter.type));
        llvm::Function* function = begin(exported.symbol, b_.getInt32Ty(), types);
        llvm::Value* arguments = b_.CreateAlloca(b_.getPtrTy(), b_.getInt64(types.size()));
        for (size_t i = 0; i < types.size(); ++i) {
            llvm::Value* pointer = function->getArg(i);
            if (!exported.parameters[i].is_buffer) {
                pointer = b_.CreateAlloca(types[i]);
                b_.CreateStore(function->getArg(i), pointer);
            }
            b_.CreateStore(pointer, b_.CreateConstGEP1_64(b_.getPtrTy(), arguments, i));
        }
        call_runtime(arguments);
    }

private:
    /// A 16-bit float is passed as its bits.
    llvm::Type* c_type(Type type) {
        if (type.is_handle()) return b_.getPtrTy();
        if (type == Float(32)) return b_.getFloatTy();
        return type == Float(64) ? b_.getDoubleTy() : b_.getIntNTy(8 * type.bytes());
    }

    llvm::Function* begin(const std::string& name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Type*> parameters) {
        if (module_.getNamedValue(name) != nullptr)
            fail({}, "the runtime uses the name `{}`\n  give the function another", name);
        auto* function = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                                GlobalValue::ExternalLinkage, name, module_);
        // The user's error handler may throw.
        function->setUWTableKind(llvm::UWTableKind::Default);
        b_.SetInsertPoint(llvm::BasicBlock::Create(context_, "", function));
        return function;
    }

    llvm::GlobalVariable* data(Constant* value) {
        auto* variable = new llvm::GlobalVariable(module_, value->getType(), true,
                                                  GlobalValue::PrivateLinkage, value, "tw.data");
        variable->setAlignment(llvm::Align(sizeof(uint64_t)));
        return variable;
    }

    llvm::GlobalVariable* words(const Word::Words& list) { return data(together(list)); }

    Constant* together(const Word::Words& list) {
        std::vector<Constant*> fields;
        fields.reserve(list.size());
        for (const Word& word : list) fields.push_back(constant(word));
        return llvm::ConstantStruct::getAnon(context_, fields);
    }

    Constant* constant(const Word& word) {
        return std::visit(
            Overloaded{[&](uint64_t number) -> Constant* { return b_.getInt64(number); },
                       [&](uint32_t number) -> Constant* { return b_.getInt32(number); },
                       [&](const Word::Struct& inner) { return together(inner.fields); },
                       [&](std::nullptr_t) { return Constant::getNullValue(b_.getPtrTy()); },
                       [&](const EntryPoint& point) -> Constant* { return code(point); },
                       [&](const std::string& bytes) -> Constant* {
                           return data(llvm::ConstantDataArray::getString(context_, bytes));
                       },
                       [&](const Word::Words& list) -> Constant* { return words(list); }},
            word.value);
    }

    llvm::Function* code(const EntryPoint& point) {
        auto part = build_module(*point.loops, point.target, context_);
        for (llvm::Function& function : *part) {
            llvm::StringRef name = function.getName();
            if (!function.isDeclaration() || !name.consume_front("tw_")) continue;
            const std::string replacement = "tw_library_" + name.str();
            if (module_.getFunction(replacement) != nullptr) function.setName(replacement);
        }
        define_kept_slots(*part);
        ensure(!llvm::Linker::linkModules(module_, std::move(part)), "the modules link");
        llvm::Function* entry = module_.getFunction(entry_name);
        entry->setLinkage(GlobalValue::InternalLinkage);
        entry->setName("tw.entry");
        return entry;
    }

    llvm::Module& module_;
    llvm::LLVMContext& context_;
    llvm::IRBuilder<> b_;
};

}  // namespace

std::string link_library(const std::vector<ExportedFunction>& functions, const Target& target,
                         Artifact artifact) {
    const ForkGuard guard;
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> module = load_runtime(target, context);
    module->setSourceFileName("tilewright");
    const size_t runtime_functions = module->size();
    LibraryBuilder builder(*module);
    for (const ExportedFunction& function : functions) builder.add(function);
    // A reader of the assembly wants the pipeline first.
    auto& list = module->getFunctionList();
    list.splice(list.end(), list, list.begin(), std::next(list.begin(), runtime_functions));
    return emit_module(*module, Target(target.os, target.arch, target.bits), artifact);
}

std::string link_dsp_object(const LoopProgram& loops, const Target& target) {
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> module = load_runtime(target, context);
    // Nothing there checks a caller's arguments.
    module->getFunction("tw_call_1")->eraseFromParent();
    ensure(!llvm::Linker::linkModules(*module, build_module(loops, target, context)),
           "the modules link");
    return emit_module(*module, target, Artifact::object);
}

std::string archive(const std::string& member_name, const std::string& object) {
    const ForkGuard guard;
    const llvm::NewArchiveMember member(llvm::MemoryBufferRef(object, member_name));
    const auto bytes = or_bug(llvm::writeArchiveToBuffer(
        member, llvm::SymtabWritingMode::NormalSymtab, llvm::object::Archive::K_GNU,
        /*Deterministic=*/true, /*Thin=*/false));
    return bytes->getBuffer().str();
}

}  // namespace tilewright::core
