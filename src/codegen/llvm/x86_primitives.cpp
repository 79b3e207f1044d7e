#include "codegen/llvm/x86_primitives.h"

#include <llvm/IR/IntrinsicsX86.h>

#include <array>
#include <bit>

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/targets.h"
#include "codegen/llvm/vectors.h"
#include "ir/primitive.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

/// One instruction, for registers of 16, 32 and 64 bytes.
using Family = std::array<Intrinsic::ID, 3>;

constexpr Family pavgb{Intrinsic::x86_sse2_pavg_b, Intrinsic::x86_avx2_pavg_b,
                       Intrinsic::x86_avx512_pavg_b_512};
constexpr Family pavgw{Intrinsic::x86_sse2_pavg_w, Intrinsic::x86_avx2_pavg_w,
                       Intrinsic::x86_avx512_pavg_w_512};
constexpr Family pmulhw{Intrinsic::x86_sse2_pmulh_w, Intrinsic::x86_avx2_pmulh_w,
                        Intrinsic::x86_avx512_pmulh_w_512};
constexpr Family pmulhuw{Intrinsic::x86_sse2_pmulhu_w, Intrinsic::x86_avx2_pmulhu_w,
                         Intrinsic::x86_avx512_pmulhu_w_512};
constexpr Family pmulhrsw{Intrinsic::x86_ssse3_pmul_hr_sw_128, Intrinsic::x86_avx2_pmul_hr_sw,
                          Intrinsic::x86_avx512_pmul_hr_sw_512};
constexpr Family pmaddwd{Intrinsic::x86_sse2_pmadd_wd, Intrinsic::x86_avx2_pmadd_wd,
                         Intrinsic::x86_avx512_pmaddw_d_512};
constexpr Family pmaddubsw{Intrinsic::x86_ssse3_pmadd_ub_sw_128, Intrinsic::x86_avx2_pmadd_ub_sw,
                           Intrinsic::x86_avx512_pmaddubs_w_512};
constexpr Family vpdpbusd{Intrinsic::x86_avx512_vpdpbusd_128, Intrinsic::x86_avx512_vpdpbusd_256,
                          Intrinsic::x86_avx512_vpdpbusd_512};
constexpr Family packsswb{Intrinsic::x86_sse2_packsswb_128, Intrinsic::x86_avx2_packsswb,
                          Intrinsic::x86_avx512_packsswb_512};
constexpr Family packuswb{Intrinsic::x86_sse2_packuswb_128, Intrinsic::x86_avx2_packuswb,
                          Intrinsic::x86_avx512_packuswb_512};
constexpr Family packssdw{Intrinsic::x86_sse2_packssdw_128, Intrinsic::x86_avx2_packssdw,
                          Intrinsic::x86_avx512_packssdw_512};
constexpr Family packusdw{Intrinsic::x86_sse41_packusdw, Intrinsic::x86_avx2_packusdw,
                          Intrinsic::x86_avx512_packusdw_512};
constexpr Family cvttps2dq{Intrinsic::x86_sse2_cvttps2dq, Intrinsic::x86_avx_cvtt_ps2dq_256,
                           Intrinsic::x86_avx512_mask_cvttps2dq_512};
constexpr Family cvtps2dq{Intrinsic::x86_sse2_cvtps2dq, Intrinsic::x86_avx_cvt_ps2dq_256,
                          Intrinsic::x86_avx512_mask_cvtps2dq_512};

/// Packing and unpacking work on each block of this many bytes apart.
constexpr int block_bytes = 16;

class PrimitiveEmitter {
public:
    PrimitiveEmitter(llvm::IRBuilder<>& builder, const Machine& machine, const Expr& e,
                     std::span<Value* const> operands)
        : b_(builder),
          e_(e),
          operands_(operands),
          has_mask_registers_(machine.vector_bytes == 64),
          has_dot_products_(machine.has_dot_products),
          source_(e[0]->type),
          bytes_(std::clamp(static_cast<int>(std::bit_ceil(
                                static_cast<unsigned>(source_.lanes() * source_.bytes()))),
                            block_bytes, machine.vector_bytes)),
          lanes_(bytes_ / source_.bytes()) {}

    Value* emit() {
        const bool has_sign = e_->type.is_int();
        const bool takes_bytes = source_.bits() == 8;
        switch (*primitive_of(e_)) {
        case Primitive::saturate: return saturate();
        case Primitive::saturating_add:
            return portable(has_sign ? Intrinsic::sadd_sat : Intrinsic::uadd_sat);
        case Primitive::saturating_sub:
            return portable(has_sign ? Intrinsic::ssub_sat : Intrinsic::usub_sat);
        case Primitive::rounded_mean: return by_register(takes_bytes ? pavgb : pavgw);
        case Primitive::high_product: return by_register(has_sign ? pmulhw : pmulhuw);
        case Primitive::rounded_product: return by_register(pmulhrsw);
        case Primitive::truncate: return convert(cvttps2dq, Intrinsic::x86_sse_cvttss2si);
        case Primitive::round: return convert(cvtps2dq, Intrinsic::x86_sse_cvtss2si);
        case Primitive::adjacent_products: return by_register(takes_bytes ? pmaddubsw : pmaddwd);
        case Primitive::sum_of_products: return sum_of_products(takes_bytes ? pmaddubsw : pmaddwd);
        case Primitive::lane_span: return lane_span(operands_[0], operands_[1]);
        case Primitive::dot_product: return dot_product();
        default: bug("x86 has no such primitive");
        }
    }

private:
    Value* portable(Intrinsic::ID id) {
        return b_.CreateBinaryIntrinsic(id, operands_[0], operands_[1]);
    }

    Value* call(const Family& family, llvm::ArrayRef<Value*> args) {
        return b_.CreateIntrinsic(family[bytes_ / 32], args);
    }

    /// The last lane fills what is left of the last register.
    std::vector<Value*> registers(Value* vector) {
        std::vector<Value*> parts;
        for (int first = 0; first < source_.lanes(); first += lanes_) {
            std::vector<int> picks(lanes_);
            for (int i = 0; i < lanes_; ++i) picks[i] = std::min(first + i, source_.lanes() - 1);
            parts.push_back(b_.CreateShuffleVector(vector, picks));
        }
        return parts;
    }

    /// The node's lanes, from the first of `parts` on.
    Value* joined(const std::vector<Value*>& parts) {
        return join_vectors(b_, parts, e_->type.lanes());
    }

    Value* by_register(const Family& family) {
        std::vector<Value*> parts = registers(operands_[0]);
        const std::vector<Value*> others = registers(operands_[1]);
        for (size_t i = 0; i < parts.size(); ++i) parts[i] = call(family, {parts[i], others[i]});
        return joined(parts);
    }

    Value* convert(const Family& family, Intrinsic::ID scalar) {
        if (source_.is_scalar())
            return b_.CreateIntrinsic(scalar, {b_.CreateVectorSplat(lanes_, operands_[0])});
        std::vector<Value*> parts = registers(operands_[0]);
        Value* zeros = llvm::Constant::getNullValue(llvm_type(b_.getContext(), Int(32, lanes_)));
        Value* every_lane = b_.getInt16(UINT16_MAX);
        Value* usual_rounding = b_.getInt32(4);
        for (Value*& part : parts) {
            part = bytes_ < 64 ? call(family, {part})
                               : call(family, {part, zeros, every_lane, usual_rounding});
        }
        return joined(parts);
    }

    Value* limited(Intrinsic::ID id, Value* value, Wide limit) {
        return b_.CreateBinaryIntrinsic(
            id, value, llvm::ConstantInt::getSigned(value->getType(), static_cast<int64_t>(limit)));
    }

    Value* saturate() {
        const Range limits = range_of(e_->type);
        const Range& range = e_[0]->range;
        const bool packs = source_.bits() > e_->type.bits() && source_.bits() <= 32;
        Value* value = operands_[0];
        // Packing reads its operands as signed.
        if (range.hi > (packs ? range_of(Int(source_.bits())).hi : limits.hi))
            value =
                limited(is_signed(source_) ? Intrinsic::smin : Intrinsic::umin, value, limits.hi);
        if (packs) return pack(registers(value));
        if (range.lo < limits.lo) value = limited(Intrinsic::smax, value, limits.lo);
        return b_.CreateIntCast(value, llvm_type(b_.getContext(), e_->type), is_signed(source_));
    }

    /// One permute for each register of the result puts its blocks in order.
    Value* pack(std::vector<Value*> parts) {
        for (int bits = source_.bits(); bits > e_->type.bits(); bits /= 2) {
            const bool drops_sign = bits == 2 * e_->type.bits() && e_->type.is_uint();
            const Family& family = bits == 32 ? (drops_sign ? packusdw : packssdw)
                                              : (drops_sign ? packuswb : packsswb);
            std::vector<Value*> halved;
            for (size_t i = 0; i < parts.size(); i += 2)
                halved.push_back(
                    call(family, {parts[i], parts[std::min(i + 1, parts.size() - 1)]}));
            parts = std::move(halved);
        }
        const int sources = source_.bits() / e_->type.bits();
        const int run = block_bytes / source_.bytes();
        std::vector<int> picks(length_of(parts.front()));
        for (int i = 0; i < std::ssize(picks); ++i)
            picks[i] = ((((i % lanes_ / run) * sources) + (i / lanes_)) * run) + (i % run);
        for (Value*& part : parts) part = b_.CreateShuffleVector(part, picks);
        return joined(parts);
    }

    /// Interleaves the low or the high halves of the blocks of two registers.
    Value* unpack(Value* a, Value* b, int half) {
        const int run = block_bytes / source_.bytes();
        std::vector<int> picks(lanes_);
        for (int i = 0; i < lanes_; ++i)
            picks[i] = (i / run * run) + (half * run / 2) + (i % run / 2) + (i % 2 * lanes_);
        return b_.CreateShuffleVector(a, b, picks);
    }

    /// Lanes stay in the order that unpacking leaves until all are summed.
    Value* sum_of_products(const Family& family) {
        std::vector<std::vector<Value*>> factors;
        factors.reserve(operands_.size());
        for (Value* operand : operands_) factors.push_back(registers(operand));
        const int run = block_bytes / e_->type.bytes();
        std::vector<int> picks(lanes_);
        for (int i = 0; i < lanes_; ++i)
            picks[i] = (i / (2 * run) * run) + (i % run) + (i / run % 2 * lanes_ / 2);
        std::vector<Value*> parts;
        for (size_t part = 0; part < factors.front().size(); ++part) {
            std::array<Value*, 2> sums{};
            for (size_t i = 0; i < factors.size(); i += 4) {
                for (const int half : {0, 1}) {
                    Value* two =
                        call(family, {unpack(factors[i][part], factors[i + 2][part], half),
                                      unpack(factors[i + 1][part], factors[i + 3][part], half)});
                    sums[half] = i == 0 ? two : b_.CreateAdd(sums[half], two);
                }
            }
            parts.push_back(b_.CreateShuffleVector(sums[0], sums[1], picks));
        }
        return joined(parts);
    }

    /// The registers of an operand of a dot product, as `type`.
    std::vector<Value*> fours(int operand, Type type) {
        const int count = e_[operand]->type.lanes() / dot_length;
        Value* words =
            b_.CreateBitCast(operands_[operand], llvm_type(b_.getContext(), Int(32, count)));
        std::vector<Value*> parts =
            registers(count == 1 ? b_.CreateVectorSplat(source_.lanes(), words) : words);
        for (Value*& part : parts)
            part = b_.CreateBitCast(
                part, llvm_type(b_.getContext(), type.with_lanes(bytes_ / type.bytes())));
        return parts;
    }

    /// The low or the high byte of each lane of 16 bits, widened in place.
    Value* byte_of(Value* pairs, bool is_high, Type byte) {
        if (byte.is_uint()) return is_high ? b_.CreateLShr(pairs, 8) : b_.CreateAnd(pairs, 0xff);
        return b_.CreateAShr(is_high ? pairs : b_.CreateShl(pairs, 8), 8);
    }

    /// Without the instruction the bytes are widened, since `pmaddubsw` would saturate.
    Value* dot_product() {
        const bool is_one = has_dot_products_ && e_[1]->type.is_uint() != e_[2]->type.is_uint();
        const int first = e_[1]->type.is_uint() ? 1 : 2;
        const int second = 3 - first;
        const std::vector<Value*> a = fours(first, Int(is_one ? 8 : 16));
        const std::vector<Value*> b = fours(second, Int(is_one ? 8 : 16));
        std::vector<Value*> sums = registers(operands_[0]);
        for (size_t i = 0; i < sums.size(); ++i) {
            const auto two_products = [&](bool is_high) {
                return call(pmaddwd, {byte_of(a[i], is_high, e_[first]->type),
                                      byte_of(b[i], is_high, e_[second]->type)});
            };
            if (is_one) {
                sums[i] = call(vpdpbusd, {sums[i], a[i], b[i]});
                continue;
            }
            for (const bool is_high : {false, true})
                sums[i] = b_.CreateAdd(sums[i], two_products(is_high));
        }
        return joined(sums);
    }

    /// LLVM sinks a comparison into the loops that use it, but leaves a mask made of bits outside.
    Value* lane_span(Value* first, Value* count) {
        const int lanes = e_->type.lanes();
        if (has_mask_registers_ && lanes <= 64) {
            const int bits = std::max(static_cast<int>(std::bit_ceil<unsigned>(lanes)), 8);
            llvm::Type* wide = b_.getIntNTy(bits == 64 ? 128 : 64);
            Value* one = llvm::ConstantInt::get(wide, 1);
            Value* ones = b_.CreateSub(b_.CreateShl(one, b_.CreateZExt(count, wide)), one);
            Value* word =
                b_.CreateTrunc(b_.CreateShl(ones, b_.CreateZExt(first, wide)), b_.getIntNTy(bits));
            if (e_[1]->op == Op::Select) word = opaque_word(b_, word);
            return joined({b_.CreateBitCast(word, llvm_type(b_.getContext(), Bool(bits)))});
        }
        const auto in_each_lane = [&](Value* index) {
            return b_.CreateVectorSplat(lanes, b_.CreateTrunc(index, b_.getInt32Ty()));
        };
        Value* numbers = b_.CreateStepVector(llvm_type(b_.getContext(), Int(32, lanes)));
        if (as_int(e_[0]) == 0) return b_.CreateICmpSLT(numbers, in_each_lane(count));
        return b_.CreateICmpULT(b_.CreateSub(numbers, in_each_lane(first)), in_each_lane(count));
    }

    llvm::IRBuilder<>& b_;
    const Expr& e_;
    std::span<Value* const> operands_;
    bool has_mask_registers_;
    bool has_dot_products_;
    /// The type of the first operand, and the size of the registers that it is cut into.
    Type source_;
    int bytes_;
    int lanes_;
};

}  // namespace

Value* emit_primitive(llvm::IRBuilder<>& builder, const Machine& machine, const Expr& e,
                      std::span<Value* const> operands) {
    return PrimitiveEmitter(builder, machine, e, operands).emit();
}

}  // namespace tilewright::core
