// HVX's loads and stores. The hardware reads whole aligned blocks of 128 bytes, and these read only
// blocks that hold a byte that the program reads.
#pragma once

#include <map>
#include <set>

#include "codegen/llvm/hvx_registers.h"
#include "codegen/llvm/values.h"

namespace tilewright::core {

/// The dense loads of some statements. Those of one array at constant distances form a run, and any
/// window of a run may be read, whichever load asks for it.
class HvxLoads {
public:
    HvxLoads(HvxBuilder hvx, ValueEmitter& values) : hvx_(hvx), values_(values) {}

    /// Notes the loads of `value`, which will be evaluated.
    void expect(const Expr& value);

    /// Where the statements are the whole body of a loop, each run that advances by whole vectors
    /// and that no store writes is then read once: in aligned blocks, which are carried to the next
    /// iteration. The builder is in the loop's first block, and `entry` leads only there.
    void carry_through(const For& loop, llvm::BasicBlock* entry, const std::set<Symbol>& written);
    /// The builder is where the next iteration is entered from.
    void end_iteration();

    /// The elements of a load's run that may be read, counted from the load's first: from `lo` to
    /// before `hi`.
    struct Reach {
        int lo;
        int hi;
    };
    Reach reach_of(const Expr& load);
    /// The register that starts `offset` elements after the first of `load`. Lanes that are out of
    /// reach hold anything.
    llvm::Value* window(const Expr& load, int offset);
    /// The first `bytes` of a register, of which there are at least one.
    llvm::Value* read_part(Symbol array, llvm::Value* address, int bytes);
    /// Drops the windows of an array that has been written.
    void forget(Symbol array);

private:
    struct Run {
        /// A `Load` at distance 0, and the bytes from there that may be read.
        Expr origin;
        int64_t lo;
        int64_t hi;
        std::map<int64_t, llvm::Value*> windows = {};
        /// If it is carried: windows that follow each other and end where the run does.
        std::vector<llvm::Value*> carried = {};
        /// Else, if it advances evenly: the address of `origin`.
        llvm::Value* pointer = nullptr;
    };

    /// With the load's distance in bytes.
    std::pair<Run*, int64_t> run_of(const Expr& load);
    llvm::Value* address_in(const Run& run, int64_t distance);
    llvm::Value* read_window(Run& run, int64_t distance);
    llvm::Value* read(Symbol array, llvm::Value* address, int alignment = hvx_bytes);
    void carry(Run& run, int step, llvm::Value* origin, llvm::BasicBlock* entry);

    HvxBuilder hvx_;
    ValueEmitter& values_;
    std::vector<Run> runs_;
    std::vector<std::pair<llvm::PHINode*, llvm::Value*>> next_values_;
};

/// Writes the first `bytes` of a register, and nothing else.
/// Gives the instruction, if it is an ordinary store.
llvm::Instruction* store_register(HvxBuilder hvx, llvm::Value* value, llvm::Value* address,
                                  int bytes, bool is_aligned);

}  // namespace tilewright::core
