#include "codegen/llvm/portable_primitives.h"

#include "codegen/llvm/arithmetic.h"
#include "ir/primitive.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

class PortablePrimitive {
public:
    PortablePrimitive(llvm::IRBuilder<>& builder, const Expr& e, std::span<Value* const> operands)
        : b_(builder), e_(e), operands_(operands) {}

    Value* emit() {
        const bool has_sign = e_->type.is_int();
        switch (*primitive_of(e_)) {
        case Primitive::saturate: return saturated(operands_[0], e_[0]->range);
        case Primitive::saturating_add:
            return binary(has_sign ? Intrinsic::sadd_sat : Intrinsic::uadd_sat);
        case Primitive::saturating_sub:
            return binary(has_sign ? Intrinsic::ssub_sat : Intrinsic::usub_sat);
        case Primitive::rounded_mean:
            return narrowed(scaled(b_.CreateAdd(wide(0), wide(1)), 1, true));
        case Primitive::high_product:
            return narrowed(scaled(b_.CreateMul(wide(0), wide(1)), 16, false));
        case Primitive::rounded_product:
            return narrowed(scaled(b_.CreateMul(wide(0), wide(1)), 15, true));
        case Primitive::shifting_narrow: return shifted_and_saturated(false);
        case Primitive::rounding_narrow: return shifted_and_saturated(true);
        case Primitive::distance: {
            const bool is_plain = e_[0]->type.is_uint();
            Value* most = binary(is_plain ? Intrinsic::umax : Intrinsic::smax);
            return b_.CreateSub(most, binary(is_plain ? Intrinsic::umin : Intrinsic::smin));
        }
        case Primitive::widening_product: return b_.CreateMul(wide(0), wide(1));
        case Primitive::lane_span: return lane_span();
        case Primitive::dot_product: return dot_product();
        default: bug("only x86 has this primitive");
        }
    }

private:
    static Value* like(const Value* model, Wide value) {
        return llvm::ConstantInt::getSigned(model->getType(), static_cast<int64_t>(value));
    }

    Value* binary(Intrinsic::ID id) {
        return b_.CreateBinaryIntrinsic(id, operands_[0], operands_[1]);
    }

    Value* resized(Value* value, int bits, Type from) {
        return b_.CreateIntCast(value, value->getType()->getWithNewBitWidth(bits), is_signed(from));
    }
    Value* wide(int i) { return resized(operands_[i], 2 * e_[i]->type.bits(), e_[i]->type); }
    Value* narrowed(Value* value) { return resized(value, e_->type.bits(), e_[0]->type); }

    Value* scaled(Value* value, int shift, bool rounds) {
        if (rounds) value = b_.CreateAdd(value, like(value, Wide{1} << (shift - 1)));
        return is_signed(e_[0]->type) ? b_.CreateAShr(value, shift) : b_.CreateLShr(value, shift);
    }

    Value* saturated(Value* value, const Range& range) {
        const Range limits = range_of(e_->type);
        if (range.lo < limits.lo)
            value = b_.CreateBinaryIntrinsic(Intrinsic::smax, value, like(value, limits.lo));
        if (range.hi > limits.hi) {
            const auto least = is_signed(e_[0]->type) ? Intrinsic::smin : Intrinsic::umin;
            value = b_.CreateBinaryIntrinsic(least, value, like(value, limits.hi));
        }
        return narrowed(value);
    }

    Value* shifted_and_saturated(bool rounds) {
        const int shift = static_cast<int>(e_[1]->range.lo);
        return saturated(scaled(wide(0), shift, rounds), range_of(e_[0]->type));
    }

    Value* lane_span() {
        const int lanes = e_->type.lanes();
        const auto in_each_lane = [&](Value* index) {
            return b_.CreateVectorSplat(lanes, b_.CreateTrunc(index, b_.getInt32Ty()));
        };
        Value* numbers = b_.CreateStepVector(llvm_type(b_.getContext(), Int(32, lanes)));
        return b_.CreateICmpULT(b_.CreateSub(numbers, in_each_lane(operands_[0])),
                                in_each_lane(operands_[1]));
    }

    Value* dot_product() {
        Value* sum = operands_[0];
        for (int term = 0; term < dot_length; ++term) {
            const auto factor = [&](int i) {
                std::vector<int> picks(e_->type.lanes());
                for (int lane = 0; lane < std::ssize(picks); ++lane)
                    picks[lane] = ((dot_length * lane) + term) % e_[i]->type.lanes();
                return resized(b_.CreateShuffleVector(operands_[i], picks), 32, e_[i]->type);
            };
            sum = b_.CreateAdd(sum, b_.CreateMul(factor(1), factor(2)));
        }
        return sum;
    }

    llvm::IRBuilder<>& b_;
    const Expr& e_;
    std::span<Value* const> operands_;
};

}  // namespace

Value* emit_portable_primitive(llvm::IRBuilder<>& builder, const Expr& e,
                               std::span<Value* const> operands) {
    return PortablePrimitive(builder, e, operands).emit();
}

}  // namespace tilewright::core
