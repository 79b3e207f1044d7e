#include "codegen/llvm/neon.h"

#include <llvm/IR/IntrinsicsAArch64.h>

#include "codegen/llvm/arithmetic.h"
#include "codegen/llvm/portable_primitives.h"
#include "ir/primitive.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

constexpr int neon_bytes = 16;
constexpr int most_structures = 4;

/// The last lane fills what is left.
Value* slice_of(llvm::IRBuilder<>& b, Value* vector, int first, int count) {
    std::vector<int> picks(count);
    for (int i = 0; i < count; ++i) picks[i] = std::min(first + i, length_of(vector) - 1);
    return b.CreateShuffleVector(vector, picks);
}

/// A vector of `lanes`, of which `part` makes `count` at a time from a given lane on.
Value* by_parts(llvm::IRBuilder<>& b, int lanes, int count, llvm::function_ref<Value*(int)> part) {
    std::vector<Value*> parts;
    for (int first = 0; first < lanes; first += count) parts.push_back(part(first));
    return join_vectors(b, parts, lanes);
}

/// The lanes of a whole register or of half a one that divide a vector. 0 if neither does.
int structure_lanes(int lanes, int element_bytes) {
    const int bytes = lanes * element_bytes;
    if (bytes % neon_bytes == 0) return neon_bytes / element_bytes;
    return bytes == neon_bytes / 2 && lanes > 1 ? lanes : 0;
}

/// The node that a lane comes from through any shuffles, and its lane there.
std::pair<Expr, int> origin_of(Expr e, int lane) {
    while (e->op == Op::Shuffle) {
        const int length = e[0]->type.lanes();
        const int pick = e->lanes[lane];
        lane = pick % length;
        e = Expr(e[pick / length]);
    }
    return {e, lane};
}

class NeonPrimitive {
public:
    NeonPrimitive(llvm::IRBuilder<>& builder, const Expr& e, std::span<Value* const> operands)
        : b_(builder), e_(e), operands_(operands), lanes_(neon_bytes / e[0]->type.bytes()) {}

    /// Null where LLVM's own choice is as good.
    Value* emit(bool has_dot_products) {
        using namespace Intrinsic;  // NOLINT(google-build-using-namespace)
        const bool from_signed = is_signed(e_[0]->type);
        const bool to_signed = is_signed(e_->type);
        const auto by_signs = [&](ID both, ID source, ID neither) {
            return to_signed ? both : from_signed ? source : neither;
        };
        switch (*primitive_of(e_)) {
        case Primitive::saturate:
            if (e_[0]->type.bits() != 2 * e_->type.bits() || (to_signed && !from_signed))
                return nullptr;
            // A plain narrowing takes two registers at once.
            if (range_of(e_->type).contains(e_[0]->range)) return nullptr;
            return each(by_signs(aarch64_neon_sqxtn, aarch64_neon_sqxtun, aarch64_neon_uqxtn));
        case Primitive::shifting_narrow:
            return each(by_signs(aarch64_neon_sqshrn, aarch64_neon_sqshrun, aarch64_neon_uqshrn));
        case Primitive::rounding_narrow:
            return each(
                by_signs(aarch64_neon_sqrshrn, aarch64_neon_sqrshrun, aarch64_neon_uqrshrn));
        case Primitive::distance: return each(from_signed ? aarch64_neon_sabd : aarch64_neon_uabd);
        case Primitive::widening_product:
            lanes_ /= 2;
            return each(from_signed ? aarch64_neon_smull : aarch64_neon_umull);
        case Primitive::rounded_mean: return each(aarch64_neon_urhadd);
        case Primitive::rounded_product: return each(aarch64_neon_sqrdmulh);
        case Primitive::dot_product: return has_dot_products ? dot_product() : nullptr;
        default: return nullptr;
        }
    }

private:
    Value* each(Intrinsic::ID id) {
        llvm::Type* result = llvm_type(b_.getContext(), e_->type.with_lanes(lanes_));
        return by_parts(b_, e_->type.lanes(), lanes_, [&](int first) {
            std::vector<Value*> args(operands_.begin(), operands_.end());
            for (Value*& arg : args) {
                if (arg->getType()->isVectorTy()) arg = slice_of(b_, arg, first, lanes_);
            }
            return b_.CreateIntrinsic(result, id, args);
        });
    }

    /// Both operands must have one signedness. An unsigned byte is a signed one plus 128.
    Value* dot_product() {
        const int plain = e_[1]->type.is_uint() ? 1 : 2;
        const bool is_mixed = e_[1]->type.is_uint() != e_[2]->type.is_uint();
        const auto id = e_[1]->type.is_uint() && !is_mixed ? Intrinsic::aarch64_neon_udot
                                                           : Intrinsic::aarch64_neon_sdot;
        return by_parts(b_, e_->type.lanes(), lanes_, [&](int first) -> Value* {
            const auto fours = [&](int i) {
                std::vector<int> picks(neon_bytes);
                for (int j = 0; j < neon_bytes; ++j)
                    picks[j] = ((dot_length * first) + j) % e_[i]->type.lanes();
                return b_.CreateShuffleVector(operands_[i], picks);
            };
            Value* sum = slice_of(b_, operands_[0], first, lanes_);
            const auto dot = [&](Value* start, Value* a) {
                return b_.CreateIntrinsic(sum->getType(), id, {start, a, fours(3 - plain)});
            };
            if (!is_mixed) return dot(sum, fours(plain));
            Value* a = fours(plain);
            Value* least = llvm::ConstantInt::getSigned(a->getType(), INT8_MIN);
            return b_.CreateSub(dot(sum, b_.CreateXor(a, least)),
                                dot(llvm::Constant::getNullValue(sum->getType()), least));
        });
    }

    llvm::IRBuilder<>& b_;
    const Expr& e_;
    std::span<Value* const> operands_;
    /// In one register of the first operand.
    int lanes_;
};

}  // namespace

Value* emit_neon_primitive(llvm::IRBuilder<>& builder, const Machine& machine, const Expr& e,
                           std::span<Value* const> operands) {
    Value* own = machine.arch == Target::ARM && e->type.is_vector()
                     ? NeonPrimitive(builder, e, operands).emit(machine.has_dot_products)
                     : nullptr;
    return own != nullptr ? own : emit_portable_primitive(builder, e, operands);
}

Value* convert_in_neon(llvm::IRBuilder<>& builder, const Expr& cast, Value* operand) {
    const Type to = cast->type;
    if (!cast[0]->type.is_float() || is_small_float(cast[0]->type) || to.is_float() || to.is_bool())
        return nullptr;
    return builder.CreateIntrinsic(llvm_type(builder.getContext(), to),
                                   is_signed(to) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                                   {operand});
}

Value* look_up_in_neon(llvm::IRBuilder<>& builder, Value* keys, int entries, TableReader read) {
    constexpr Intrinsic::ID lookups[] = {Intrinsic::aarch64_neon_tbx1, Intrinsic::aarch64_neon_tbx2,
                                         Intrinsic::aarch64_neon_tbx3,
                                         Intrinsic::aarch64_neon_tbx4};
    constexpr int piece = neon_bytes * std::size(lookups);
    llvm::Type* type = llvm::FixedVectorType::get(builder.getInt8Ty(), neon_bytes);
    keys = builder.CreateTrunc(keys, keys->getType()->getWithNewBitWidth(8));
    return by_parts(builder, length_of(keys), neon_bytes, [&](int lane) {
        Value* own = slice_of(builder, keys, lane, neon_bytes);
        // Each lookup leaves alone the lanes whose keys are outside its piece.
        Value* found = own;
        for (int first = 0; first < entries; first += piece) {
            std::vector<Value*> args{found};
            for (int at = first; at < std::min(first + piece, entries); at += neon_bytes)
                args.push_back(read(type, builder.getInt64(at)));
            args.push_back(builder.CreateSub(own, llvm::ConstantInt::get(type, first)));
            found = builder.CreateIntrinsic(type, lookups[args.size() - 3], args);
        }
        return found;
    });
}

std::optional<Strided> as_structured_load(const Expr& e) {
    const int lanes = e->type.lanes();
    if (e->op != Op::Shuffle || e->type.is_bool() || structure_lanes(lanes, e->type.bytes()) == 0)
        return std::nullopt;
    const auto [load, first] = origin_of(e, 0);
    // The elements from `lo` to before `hi` may be read, counted from the first lane's.
    int64_t lo = 0;
    int64_t hi = 0;
    int64_t stride = 0;
    for (int lane = 0; lane < lanes; ++lane) {
        const auto [own, at] = origin_of(e, lane);
        if (own->op != Op::Load || own->name != load->name) return std::nullopt;
        const std::optional<int64_t> start = as_int(own[0] - load[0] - first);
        if (start && lane == 1) stride = *start + at;
        if (!start || *start + at != lane * stride) return std::nullopt;
        lo = std::min(lo, *start);
        hi = std::max(hi, *start + own->type.lanes());
    }
    if (stride < 2 || stride > most_structures) return std::nullopt;
    // Neighbouring phases then choose the same start, and share one instruction.
    const int64_t phase = std::max(-lo % stride, (lanes * stride) - hi);
    if (phase > -lo) return std::nullopt;
    const Type whole = e->type.with_lanes(lanes * static_cast<int>(stride));
    return Strided{named(Op::Load, whole, load->name, {load[0] + (first - phase)}),
                   static_cast<int>(stride), static_cast<int>(phase)};
}

Value* load_structured(llvm::IRBuilder<>& builder, const Strided& load, Value* address) {
    constexpr Intrinsic::ID loads[] = {Intrinsic::aarch64_neon_ld2, Intrinsic::aarch64_neon_ld3,
                                       Intrinsic::aarch64_neon_ld4};
    const Type type = load.whole->type;
    const int lanes = type.lanes() / load.stride;
    const int count = structure_lanes(lanes, type.bytes());
    llvm::Type* part = llvm_type(builder.getContext(), type.with_lanes(count));
    return by_parts(builder, lanes, count, [&](int first) {
        Value* place =
            builder.CreateConstGEP1_32(part->getScalarType(), address, first * load.stride);
        return builder.CreateExtractValue(
            builder.CreateIntrinsic(loads[load.stride - 2], {part, place->getType()}, {place}),
            load.phase);
    });
}

std::vector<Expr> as_structured_store(const Expr& value) {
    const int lanes = value->type.lanes();
    if (value->op != Op::Shuffle || value->type.is_bool()) return {};
    for (int count = 2; count <= most_structures; ++count) {
        if (lanes % count != 0 || structure_lanes(lanes / count, value->type.bytes()) == 0)
            continue;
        std::vector<Expr> parts;
        bool matches = true;
        for (int lane = 0; matches && lane < lanes; ++lane) {
            const auto [own, at] = origin_of(value, lane);
            if (lane < count) parts.push_back(own);
            matches = own == parts[lane % count] && at == lane / count &&
                      own->type.lanes() == lanes / count;
        }
        if (matches) return parts;
    }
    return {};
}

void store_structured(llvm::IRBuilder<>& builder, std::span<Value* const> parts, Value* address) {
    constexpr Intrinsic::ID stores[] = {Intrinsic::aarch64_neon_st2, Intrinsic::aarch64_neon_st3,
                                        Intrinsic::aarch64_neon_st4};
    llvm::Type* element = parts[0]->getType()->getScalarType();
    const int lanes = length_of(parts[0]);
    const int count = structure_lanes(lanes, static_cast<int>(element->getScalarSizeInBits() / 8));
    for (int first = 0; first < lanes; first += count) {
        std::vector<Value*> args;
        args.reserve(parts.size() + 1);
        for (Value* part : parts) args.push_back(slice_of(builder, part, first, count));
        args.push_back(builder.CreateConstGEP1_32(element, address, first * parts.size()));
        builder.CreateIntrinsic(builder.getVoidTy(), stores[parts.size() - 2], args);
    }
}

}  // namespace tilewright::core
