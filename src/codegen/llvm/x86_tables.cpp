#include "codegen/llvm/x86_tables.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace tilewright::core {
namespace {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

class TableSearch {
public:
    TableSearch(llvm::IRBuilder<>& builder, const Machine& machine, int bytes, TableReader read)
        : b_(builder),
          read_(read),
          bytes_(bytes),
          lanes_(machine.vector_bytes / bytes),
          piece_(machine.permuted_entries(bytes)),
          type_(llvm::FixedVectorType::get(b_.getIntNTy(8 * bytes), lanes_)) {}

    int lanes() const { return lanes_; }

    /// For one register's worth of keys.
    Value* search(Value* keys, int entries) {
        // Testing keys in the elements' own width takes the fewest registers.
        Value* narrow = b_.CreateZExtOrTrunc(keys, type_);
        Value* tested = bytes_ > 1 || entries <= 256
                            ? narrow
                            : b_.CreateTrunc(keys, type_->getWithNewBitWidth(16));
        std::vector<Value*> found;
        for (int first = 0; first < entries; first += piece_)
            found.push_back(permute(narrow, first));
        for (int bit = piece_; found.size() > 1; bit *= 2) {
            Value* is_upper = b_.CreateIsNotNull(b_.CreateAnd(tested, bit));
            std::vector<Value*> merged;
            for (size_t i = 0; i < found.size(); i += 2) {
                merged.push_back(i + 1 < found.size()
                                     ? b_.CreateSelect(is_upper, found[i + 1], found[i])
                                     : found[i]);
            }
            found = std::move(merged);
        }
        return found.front();
    }

private:
    Value* load(llvm::Type* type, int first) const { return read_(type, b_.getInt64(first)); }

    Value* permute(Value* keys, int first) {
        if (piece_ == 2 * lanes_) {
            const Intrinsic::ID id = bytes_ == 1   ? Intrinsic::x86_avx512_vpermi2var_qi_512
                                     : bytes_ == 2 ? Intrinsic::x86_avx512_vpermi2var_hi_512
                                     : bytes_ == 4 ? Intrinsic::x86_avx512_vpermi2var_d_512
                                                   : Intrinsic::x86_avx512_vpermi2var_q_512;
            return b_.CreateIntrinsic(id, {load(type_, first), keys, load(type_, first + lanes_)});
        }
        if (bytes_ == 4)
            return b_.CreateIntrinsic(Intrinsic::x86_avx2_permd, {load(type_, first), keys});
        // This shuffle stays within each 16 bytes of a register.
        std::vector<int> copies(lanes_);
        for (int lane = 0; lane < lanes_; ++lane) copies[lane] = lane % piece_;
        Value* piece = load(llvm::FixedVectorType::get(b_.getInt8Ty(), piece_), first);
        const Intrinsic::ID id = lanes_ == 64   ? Intrinsic::x86_avx512_pshuf_b_512
                                 : lanes_ == 32 ? Intrinsic::x86_avx2_pshuf_b
                                                : Intrinsic::x86_ssse3_pshuf_b_128;
        return b_.CreateIntrinsic(
            id, {b_.CreateShuffleVector(piece, copies), b_.CreateAnd(keys, piece_ - 1)});
    }

    llvm::IRBuilder<>& b_;
    TableReader read_;
    int bytes_;
    int lanes_;
    int piece_;
    llvm::FixedVectorType* type_;
};

}  // namespace

Value* look_up(llvm::IRBuilder<>& builder, const Machine& machine, llvm::Type* element, Value* keys,
               int entries, TableReader read) {
    const int count = length_of(keys);
    TableSearch table(builder, machine, static_cast<int>(element->getScalarSizeInBits() / 8), read);
    // Narrowed before they are padded, keys that were computed narrow are never widened.
    if (element->getScalarSizeInBits() <= 16)
        keys = builder.CreateTrunc(keys, keys->getType()->getWithNewBitWidth(16));
    std::vector<Value*> parts;
    for (int first = 0; first < count; first += table.lanes()) {
        const int used = std::min(table.lanes(), count - first);
        const auto picks = llvm::createSequentialMask(first, used, table.lanes() - used);
        Value* part = builder.CreateShuffleVector(keys, picks);
        if (used < table.lanes()) part = builder.CreateFreeze(part);
        parts.push_back(table.search(part, entries));
    }
    return builder.CreateBitCast(join_vectors(builder, parts, count),
                                 llvm::FixedVectorType::get(element, count));
}

}  // namespace tilewright::core
