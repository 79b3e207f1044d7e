#include "codegen/llvm/arithmetic.h"

#include <bit>
#include <cmath>

#include "codegen/llvm/arithmetic_small_floats.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

/// The value of a constant or of a broadcast one.
std::optional<Wide> uniform(const Expr& e) {
    return e->range.lo == e->range.hi ? std::optional(e->range.lo) : std::nullopt;
}

class Operation {
public:
    Operation(llvm::IRBuilder<>& builder, const Expr& e, std::span<Value* const> operands)
        : b_(builder),
          e_(e),
          operands_(operands),
          type_(llvm_type(builder.getContext(), e->type)) {}

    Value* emit() {
        switch (e_->op) {
        case Op::Const: return literal();
        case Op::Lanes: return lanes();
        case Op::Likely: return x();
        case Op::Broadcast: return b_.CreateVectorSplat(e_->type.lanes(), x());
        case Op::Shuffle:
            return operands_.size() == 1 ? b_.CreateShuffleVector(x(), e_->lanes)
                                         : b_.CreateShuffleVector(x(), y(), e_->lanes);
        case Op::Select: return b_.CreateSelect(x(), y(), operands_[2]);
        case Op::Reinterpret: return b_.CreateBitCast(x(), type_);
        default: break;
        }
        if (is_small_float(e_[0]->type) || is_small_float(e_->type)) return through_f32();
        if (e_->op == Op::Cast) return convert();
        return e_[0]->type.is_float() ? on_floats() : on_integers();
    }

private:
    Value* x() const { return operands_[0]; }
    Value* y() const { return operands_[1]; }
    bool has_sign() const { return is_signed(e_[0]->type); }

    static llvm::Constant* integer(llvm::Type* type, Wide value) {
        const llvm::APInt bits(64, static_cast<uint64_t>(value));
        return llvm::ConstantInt::get(type, bits.zextOrTrunc(type->getScalarSizeInBits()));
    }
    Value* integer(Wide value) const { return integer(type_, value); }

    Value* literal() const {
        return b_.CreateBitCast(integer(b_.getIntNTy(e_->type.bits()), e_->bits), type_);
    }

    Value* lanes() const {
        std::vector<llvm::Constant*> elements;
        elements.reserve(e_->lanes.size());
        for (const int lane : e_->lanes) elements.push_back(integer(type_->getScalarType(), lane));
        return llvm::ConstantVector::get(elements);
    }

    /// Casts, and the arithmetic that bounds inference does on them.
    Value* through_f32() {
        const Type f32 = Float(32, e_->type.lanes());
        std::vector<Expr> args = e_->args;
        std::vector<Value*> values(operands_.begin(), operands_.end());
        for (size_t i = 0; i < args.size(); ++i) {
            if (!is_small_float(args[i]->type)) continue;
            values[i] = widen_small_float(b_, args[i]->type, values[i]);
            args[i] = make(Op::Cast, f32, {args[i]});
        }
        if (!is_small_float(e_->type))
            return emit_operation(b_, make(e_->op, e_->type, args), values);
        const bool is_ready = e_->op == Op::Cast && args[0]->type.is_float();
        return round_to_small_float(
            b_, e_->type,
            is_ready ? values[0] : emit_operation(b_, make(e_->op, f32, args), values));
    }

    Value* convert() {
        const Type from = e_[0]->type;
        const Type to = e_->type;
        if (to.is_bool()) {
            return from.is_float() ? b_.CreateFCmpUNE(x(), llvm::ConstantFP::get(x()->getType(), 0))
                                   : b_.CreateIsNotNull(x());
        }
        if (from.is_float()) return to.is_float() ? b_.CreateFPCast(x(), type_) : saturate();
        if (!to.is_float()) return b_.CreateIntCast(x(), type_, has_sign());
        // x86 converts i32 best.
        if (range_of(Int(32)).contains(e_[0]->range)) {
            return b_.CreateSIToFP(
                b_.CreateIntCast(x(), type_->getWithNewType(b_.getInt32Ty()), has_sign()), type_);
        }
        return has_sign() ? b_.CreateSIToFP(x(), type_) : b_.CreateUIToFP(x(), type_);
    }

    /// LLVM's own saturating conversion goes lane by lane on x86.
    Value* saturate() {
        const Range limits = range_of(e_->type);
        const auto real = [&](Wide value) {
            return llvm::ConstantFP::get(x()->getType(), static_cast<double>(value));
        };
        Value* value = x();
        if (limits.lo < 0) value = b_.CreateSelect(b_.CreateFCmpORD(value, value), value, real(0));
        value = b_.CreateSelect(b_.CreateFCmpOGT(value, real(limits.lo)), value, real(limits.lo));
        if (e_->type.bits() < 32) {
            value =
                b_.CreateSelect(b_.CreateFCmpOLT(value, real(limits.hi)), value, real(limits.hi));
            return b_.CreateTrunc(b_.CreateFPToSI(value, type_->getWithNewBitWidth(32)), type_);
        }
        // The largest integer may not be a float, but the power of two above it is.
        Value* converted =
            limits.lo < 0 ? b_.CreateFPToSI(value, type_) : b_.CreateFPToUI(value, type_);
        return b_.CreateSelect(b_.CreateFCmpOLT(value, real(limits.hi + 1)), converted,
                               integer(limits.hi));
    }

    Value* on_floats() {
        const auto unary = [&](Intrinsic::ID id) { return b_.CreateUnaryIntrinsic(id, x()); };
        switch (e_->op) {
        case Op::Add: return b_.CreateFAdd(x(), y());
        case Op::Sub: return b_.CreateFSub(x(), y());
        case Op::Mul: return b_.CreateFMul(x(), y());
        case Op::Div: return b_.CreateFDiv(x(), y());
        case Op::Min: return b_.CreateSelect(b_.CreateFCmpOLT(x(), y()), x(), y());
        case Op::Max: return b_.CreateSelect(b_.CreateFCmpOGT(x(), y()), x(), y());
        case Op::Neg: return b_.CreateFNeg(x());
        case Op::Eq: return b_.CreateFCmpOEQ(x(), y());
        case Op::Ne: return b_.CreateFCmpUNE(x(), y());
        case Op::Lt: return b_.CreateFCmpOLT(x(), y());
        case Op::Le: return b_.CreateFCmpOLE(x(), y());
        case Op::Fma: return b_.CreateFMA(x(), y(), operands_[2]);
        case Op::Abs: return unary(Intrinsic::fabs);
        case Op::Sqrt: return unary(Intrinsic::sqrt);
        case Op::Floor: return unary(Intrinsic::floor);
        case Op::Ceil: return unary(Intrinsic::ceil);
        case Op::Round: return unary(Intrinsic::roundeven);
        case Op::Trunc: return unary(Intrinsic::trunc);
        default: bug("not an operation on floats");
        }
    }

    Value* on_integers() {
        const auto by_sign = [&](Intrinsic::ID with, Intrinsic::ID without) {
            return b_.CreateBinaryIntrinsic(has_sign() ? with : without, x(), y());
        };
        switch (e_->op) {
        case Op::Add: return b_.CreateAdd(x(), y());
        case Op::Sub: return b_.CreateSub(x(), y());
        case Op::Mul: return b_.CreateMul(x(), y());
        case Op::Div: return quotient();
        case Op::Mod: return remainder();
        case Op::Min: return by_sign(Intrinsic::smin, Intrinsic::umin);
        case Op::Max: return by_sign(Intrinsic::smax, Intrinsic::umax);
        case Op::Abs: return magnitude(x());
        case Op::Eq: return b_.CreateICmpEQ(x(), y());
        case Op::Ne: return b_.CreateICmpNE(x(), y());
        case Op::Lt: return has_sign() ? b_.CreateICmpSLT(x(), y()) : b_.CreateICmpULT(x(), y());
        case Op::Le: return has_sign() ? b_.CreateICmpSLE(x(), y()) : b_.CreateICmpULE(x(), y());
        case Op::And: return b_.CreateAnd(x(), y());
        case Op::Or: return b_.CreateOr(x(), y());
        case Op::Xor: return b_.CreateXor(x(), y());
        case Op::Not: return b_.CreateNot(x());
        case Op::Shl:
        case Op::Shr: return shift();
        case Op::PopCount: return b_.CreateUnaryIntrinsic(Intrinsic::ctpop, x());
        case Op::LeadingZeros: return b_.CreateBinaryIntrinsic(Intrinsic::ctlz, x(), b_.getFalse());
        case Op::TrailingZeros:
            return b_.CreateBinaryIntrinsic(Intrinsic::cttz, x(), b_.getFalse());
        default: bug("not an operation on integers");
        }
    }

    Value* magnitude(Value* value) {
        return b_.CreateBinaryIntrinsic(Intrinsic::abs, value, b_.getFalse());
    }
    Value* sign_mask(Value* value) { return b_.CreateAShr(value, e_->type.bits() - 1); }

    std::optional<int> divisor_exponent() const {
        const auto divisor = uniform(e_[1]);
        if (!divisor || *divisor <= 0 || !std::has_single_bit(static_cast<uint64_t>(*divisor)))
            return {};
        return std::countr_zero(static_cast<uint64_t>(*divisor));
    }

    /// No instruction divides vectors of integers. A quotient of floats truncates to the same, as
    /// long as the sum of the operands is exact in their type.
    Value* divide(Value* a, Value* b) {
        if (e_->type.is_scalar() || e_->type.bits() > 32 || uniform(e_[1]))
            return b_.CreateUDiv(a, b);
        const auto most = [](const Expr& e) { return std::max(-e->range.lo, e->range.hi); };
        const bool is_short = most(e_[0]) + most(e_[1]) < exact_integers(Float(32)).hi;
        llvm::Type* real = type_->getWithNewType(is_short ? b_.getFloatTy() : b_.getDoubleTy());
        if (e_->type.bits() < 32 || e_[0]->range.hi > INT32_MAX) {
            return b_.CreateFPToUI(
                b_.CreateFDiv(b_.CreateUIToFP(a, real), b_.CreateUIToFP(b, real)), type_);
        }
        // x86 converts i32 best.
        Value* divisor = is_short ? b_.CreateSIToFP(b, real) : b_.CreateUIToFP(b, real);
        return b_.CreateFPToSI(b_.CreateFDiv(b_.CreateSIToFP(a, real), divisor), type_);
    }

    /// Only ever divides unsigned by non-zero, which cannot trap. For a negative a, floor(a / n) is
    /// ~(~a / n).
    Value* quotient() {
        if (const auto exponent = divisor_exponent()) {
            return has_sign() ? b_.CreateAShr(x(), *exponent) : b_.CreateLShr(x(), *exponent);
        }
        Value* size = b_.CreateBinaryIntrinsic(Intrinsic::umax, has_sign() ? magnitude(y()) : y(),
                                               integer(1));
        Value* flip = e_[0]->range.lo < 0 ? sign_mask(x()) : integer(0);
        Value* result = b_.CreateXor(divide(b_.CreateXor(x(), flip), size), flip);
        if (e_[1]->range.lo > 0) return result;
        if (has_sign()) result = b_.CreateSelect(b_.CreateIsNeg(y()), b_.CreateNeg(result), result);
        return b_.CreateSelect(b_.CreateIsNull(y()), integer(0), result);
    }

    Value* remainder() {
        if (divisor_exponent()) return b_.CreateAnd(x(), integer(*uniform(e_[1]) - 1));
        Value* rest = b_.CreateSub(x(), b_.CreateMul(quotient(), y()));
        return e_[1]->range.lo > 0 ? rest : b_.CreateSelect(b_.CreateIsNull(y()), integer(0), rest);
    }

    Value* shift() {
        const bool left = e_->op == Op::Shl;
        if (e_[1]->range.lo >= 0) return shift(left, y());
        return b_.CreateSelect(b_.CreateIsNeg(y()), shift(!left, b_.CreateNeg(y())),
                               shift(left, y()));
    }

    Value* shift(bool left, Value* amount) {
        Value* widest = integer(e_->type.bits() - 1);
        if (!left && has_sign()) {
            return b_.CreateAShr(x(), b_.CreateBinaryIntrinsic(Intrinsic::umin, amount, widest));
        }
        Value* shifted = left ? b_.CreateShl(x(), amount) : b_.CreateLShr(x(), amount);
        return b_.CreateSelect(b_.CreateICmpULE(amount, widest), shifted, integer(0));
    }

    llvm::IRBuilder<>& b_;
    const Expr& e_;
    std::span<Value* const> operands_;
    llvm::Type* type_;
};

}  // namespace

llvm::Type* llvm_type(llvm::LLVMContext& context, Type type) {
    llvm::Type* element = llvm::Type::getIntNTy(context, type.bits());
    if (type.is_float() && !is_small_float(type)) {
        element =
            type.bits() == 32 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
    }
    return type.is_vector() ? llvm::FixedVectorType::get(element, type.lanes()) : element;
}

Value* emit_operation(llvm::IRBuilder<>& builder, const Expr& e, std::span<Value* const> operands) {
    return Operation(builder, e, operands).emit();
}

}  // namespace tilewright::core
