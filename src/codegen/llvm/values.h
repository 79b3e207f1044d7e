#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "codegen/llvm/hvx_alignment.h"
#include "ir/stmt.h"
#include "machine/machine.h"

namespace tilewright::core {

llvm::Value* call_runtime(llvm::IRBuilder<>& builder, const char* name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Value*> args);

/// Emits the expressions and memory accesses of one function. Each expression is computed outside
/// every loop that it does not depend on, which is safe because no operation can trap. So row
/// pointers and clamps of outer coordinates stay out of inner loops.
class ValueEmitter {
public:
    /// Reads a variable, input shape or buffer that comes from outside the function.
    using Import = std::function<llvm::Value*(const Expr& leaf)>;

    ValueEmitter(llvm::IRBuilder<>& builder, const Machine& machine, const HvxAlignment& alignment,
                 Import import)
        : b_(builder), machine_(machine), alignment_(alignment), import_(std::move(import)) {}

    const HvxAlignment& alignment() const { return alignment_; }

    /// The leaf that stands for a buffer's pointer.
    static Expr buffer(Symbol name);

    /// Opens a block, a branch or, given the instruction that leads into it, a loop.
    void enter(llvm::Instruction* loop = nullptr);
    void leave();
    void define(const Expr& leaf, llvm::Value* value);

    llvm::Value* operator()(const Expr& e) { return emit(e).value; }
    /// The address of the first element that a load or a gather counts from.
    llvm::Value* address(const Expr& access);
    /// Evaluates all the values and addresses first.
    void store(std::span<const Store> stores);
    /// Tells LLVM that no two buffers alias. The driver has refused an output that overlaps an
    /// input.
    void mark_buffer(llvm::Instruction* access, Symbol name) const;

    /// The type that holds a value of `type` in memory.
    llvm::Type* memory_type(Type type) const;
    /// Forgets loaded values, where memory may change in ways that this emitter does not see.
    void forget_loads() { loads_.clear(); }
    /// Whether vectors go to `HvxEmitter`, and not to LLVM.
    bool selects_hvx() const {
        return machine_.arch == Target::Hexagon && machine_.selects_instructions;
    }

private:
    struct Known {
        llvm::Value* value = nullptr;
        size_t scope = 0;
    };

    struct Scope {
        llvm::Instruction* loop = nullptr;
        std::vector<Expr> known = {};
    };

    Known emit(const Expr& e);
    /// Runs `create` just outside the loops that lie within `scope`, and remembers the result.
    Known place(const Expr& key, size_t scope, const std::function<llvm::Value*()>& create);
    bool selects_neon() const {
        return machine_.arch == Target::ARM && machine_.selects_instructions;
    }
    llvm::Align alignment_of(llvm::Type* type) const;
    llvm::Value* load(const Expr& e);
    llvm::Value* read(llvm::Type* type, llvm::Value* place, Symbol name);
    llvm::Value* read_masked(const Expr& e);
    llvm::Value* gather(const Expr& e);
    llvm::Value* offsets(const Expr& gather);
    void write(const Store& store, llvm::Value* value, llvm::Value* place);
    llvm::Value* lane_addresses(const Expr& gather);

    llvm::IRBuilder<>& b_;
    const Machine& machine_;
    const HvxAlignment& alignment_;
    Import import_;
    std::vector<Scope> scopes_{{}};
    std::unordered_map<Expr, Known> pure_;
    std::unordered_map<Expr, Known> loads_;
};

}  // namespace tilewright::core
