#include "codegen/llvm/arithmetic_small_floats.h"

#include <llvm/IR/Module.h>

namespace tilewright::core {
namespace {

using llvm::Value;

/// The fraction of an f32 has this many more bits than that of an f16.
constexpr int extra_bits = 13;
/// The difference of their exponents' biases, in the place of an f32's exponent.
constexpr uint32_t extra_bias = (127 - 15) << 23;

constexpr const char* f16c_flag = "tilewright.f16c";

class Converter {
public:
    Converter(llvm::IRBuilder<>& builder, const Value* operand)
        : b_(builder),
          i16_(operand->getType()->getWithNewType(b_.getInt16Ty())),
          i32_(i16_->getWithNewType(b_.getInt32Ty())),
          f16_(i16_->getWithNewType(b_.getHalfTy())),
          f32_(i16_->getWithNewType(b_.getFloatTy())) {}

    Value* from_bf16(Value* bits) { return as_float(b_.CreateShl(b_.CreateZExt(bits, i32_), 16)); }

    Value* to_bf16(Value* value) {
        Value* bits = as_bits(value);
        // Rounding could carry a NaN's payload into its sign, and dropping could leave none.
        Value* nan = b_.CreateOr(b_.CreateLShr(bits, 16), 0x40);
        return b_.CreateTrunc(b_.CreateSelect(is_nan(value), nan, drop_bits(bits, 16)), i16_);
    }

    Value* from_f16(Value* bits) {
        if (has_f16c()) return b_.CreateFPExt(b_.CreateBitCast(bits, f16_), f32_);
        Value* wide = b_.CreateZExt(bits, i32_);
        Value* size = b_.CreateAnd(wide, 0x7fff);
        Value* bias = b_.CreateSelect(below(size, 0x7c00), word(extra_bias), word(2 * extra_bias));
        Value* normal = b_.CreateAdd(b_.CreateShl(size, extra_bits), bias);
        Value* denormal = as_bits(b_.CreateFMul(b_.CreateSIToFP(size, f32_), real(0x1p-24)));
        return as_float(b_.CreateOr(b_.CreateSelect(below(size, 0x400), denormal, normal),
                                    b_.CreateShl(b_.CreateXor(wide, size), 16)));
    }

    Value* to_f16(Value* value) {
        if (has_f16c()) return b_.CreateBitCast(b_.CreateFPTrunc(value, f16_), i16_);
        Value* size = b_.CreateAnd(as_bits(value), 0x7fffffff);
        Value* normal = b_.CreateBinaryIntrinsic(
            llvm::Intrinsic::umin, drop_bits(b_.CreateSub(size, word(extra_bias)), extra_bits),
            word(0x7c00));
        // The last place of 0.5 in f32 is the step between denormals in f16.
        Value* denormal =
            b_.CreateSub(as_bits(b_.CreateFAdd(as_float(size), real(0.5))), as_bits(real(0.5)));
        Value* result = b_.CreateSelect(below(size, extra_bias + (1 << 23)), denormal, normal);
        result = b_.CreateSelect(is_nan(value), word(0x7e00), result);
        Value* sign = b_.CreateLShr(b_.CreateXor(as_bits(value), size), 16);
        return b_.CreateTrunc(b_.CreateOr(result, sign), i16_);
    }

    /// An f64 as an f32 whose last bit is set if it is inexact. So it lies on the same side of
    /// every tie as the f64 does, and the two roundings act as one.
    Value* round_to_odd(Value* value) {
        Value* nearest = b_.CreateFPTrunc(value, f32_);
        Value* back = b_.CreateFPExt(nearest, value->getType());
        const auto size = [&](Value* v) {
            return b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, v);
        };
        Value* overshoot = b_.CreateZExt(b_.CreateFCmpOGT(size(back), size(value)), i32_);
        Value* inexact = b_.CreateZExt(b_.CreateFCmpONE(back, value), i32_);
        return as_float(b_.CreateOr(b_.CreateSub(as_bits(nearest), overshoot), inexact));
    }

private:
    bool has_f16c() const {
        return b_.GetInsertBlock()->getModule()->getModuleFlag(f16c_flag) != nullptr;
    }

    Value* word(uint32_t value) const { return llvm::ConstantInt::get(i32_, value); }
    Value* real(double value) const { return llvm::ConstantFP::get(f32_, value); }
    Value* as_bits(Value* value) { return b_.CreateBitCast(value, i32_); }
    Value* as_float(Value* bits) { return b_.CreateBitCast(bits, f32_); }
    Value* is_nan(Value* value) { return b_.CreateFCmpUNO(value, value); }
    Value* below(Value* bits, uint32_t limit) { return b_.CreateICmpSLT(bits, word(limit)); }

    /// Shifts right, to nearest with ties to even.
    Value* drop_bits(Value* bits, int count) {
        Value* odd = b_.CreateAnd(b_.CreateLShr(bits, count), 1);
        Value* raised = b_.CreateAdd(b_.CreateAdd(bits, word((1U << (count - 1)) - 1)), odd);
        return b_.CreateLShr(raised, count);
    }

    llvm::IRBuilder<>& b_;
    llvm::Type* i16_;
    llvm::Type* i32_;
    llvm::Type* f16_;
    llvm::Type* f32_;
};

}  // namespace

void allow_f16c(llvm::Module& module) {
    module.addModuleFlag(llvm::Module::Max, f16c_flag, 1);
}

Value* widen_small_float(llvm::IRBuilder<>& builder, Type type, Value* bits) {
    Converter convert(builder, bits);
    return type.is_bfloat() ? convert.from_bf16(bits) : convert.from_f16(bits);
}

Value* round_to_small_float(llvm::IRBuilder<>& builder, Type type, Value* value) {
    Converter convert(builder, value);
    if (value->getType()->getScalarType()->isDoubleTy()) value = convert.round_to_odd(value);
    return type.is_bfloat() ? convert.to_bf16(value) : convert.to_f16(value);
}

}  // namespace tilewright::core
