#include "codegen/llvm/entry_arguments.h"

#include <llvm/IR/Module.h>

#include "codegen/llvm/arithmetic.h"
#include "support/error.h"
#include "tilewright/runtime.h"

namespace tilewright::core {

Expr report_pointer() {
    return named(Op::Address, UInt(8), Symbol(), {});
}

llvm::Value* read_argument(llvm::IRBuilder<>& b, const LoopProgram& program, const Expr& leaf) {
    llvm::Function* entry = b.GetInsertBlock()->getParent();
    const auto read = [&](llvm::Type* type, llvm::Value* base, size_t offset) {
        return b.CreateLoad(type, b.CreateConstGEP1_64(b.getInt8Ty(), base, offset));
    };
    // A `tw_buffer` has two pointers before its flags, and its shape after its type and rank.
    const size_t pointer = entry->getDataLayout().getPointerSize();
    const size_t host_offset = sizeof(uint64_t) + pointer;
    const size_t shape_offset =
        host_offset + pointer + sizeof(uint64_t) + sizeof(tw_type) + sizeof(int32_t);
    if (leaf == report_pointer()) return entry->getArg(2);
    for (size_t i = 0; i < program.parameters.size(); ++i) {
        if (program.parameters[i] != leaf) continue;
        llvm::Type* type =
            leaf->op == Op::Address ? b.getPtrTy() : llvm_type(b.getContext(), leaf->type);
        return read(type, entry->getArg(1), i * sizeof(uint64_t));
    }
    for (size_t i = 0; i < program.buffers.size(); ++i) {
        const Symbol name = program.buffers[i].name;
        if (leaf->op == Op::Var ? leaf != edition_of(name) : leaf->name != name) continue;

        llvm::Value* buffer = read(b.getPtrTy(), entry->getArg(0), i * pointer);
        if (leaf->op == Op::Var) {
            return b.CreateCall(entry->getParent()->getOrInsertFunction(
                                    "tw_kept_edition", b.getInt64Ty(), b.getPtrTy()),
                                {buffer});
        }
        if (leaf->op == Op::Address) return read(b.getPtrTy(), buffer, host_offset);
        const auto field = [&](size_t dimension, size_t offset) {
            llvm::Value* shape = read(b.getPtrTy(), buffer, shape_offset);
            return read(b.getInt32Ty(), shape, (dimension * sizeof(tw_dimension)) + offset);
        };
        if (leaf->op == Op::InputMin) return field(leaf->bits, offsetof(tw_dimension, min));
        if (leaf->op == Op::InputExtent) return field(leaf->bits, offsetof(tw_dimension, extent));
        return field(leaf->bits, offsetof(tw_dimension, stride));
    }
    bug(fmt::format("`{}` is not defined", to_string(leaf)));
}

}  // namespace tilewright::core
