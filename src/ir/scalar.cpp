#include "ir/scalar.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "ir/range.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

Scalar from_bool(bool value) {
    return {Bool(), value ? 1U : 0U};
}

template <typename F>
Scalar from_float(F value) {
    if constexpr (sizeof(F) == 4) {
        return {Float(32), std::bit_cast<uint32_t>(value)};
    } else {
        return {Float(64), std::bit_cast<uint64_t>(value)};
    }
}

template <typename F>
F to_float(const Scalar& value) {
    using Bits = std::conditional_t<sizeof(F) == 4, uint32_t, uint64_t>;
    return std::bit_cast<F>(static_cast<Bits>(value.bits));
}

Scalar convert(Type type, const Scalar& value) {
    if (type == value.type) return value;
    if (type.is_bool()) return from_bool(value.as_double() != 0);
    if (!value.type.is_float()) return Scalar::of_int(type, value.as_int());
    const double real = value.as_double();
    if (type.is_float()) return Scalar::of_float(type, real);
    if (std::isnan(real)) return Scalar::of_int(type, 0);
    const Range limits = range_of(type);
    const auto whole = static_cast<Wide>(std::clamp(real, -0x1p65, 0x1p65));
    return Scalar::of_int(type, std::clamp(whole, limits.lo, limits.hi));
}

template <typename F>
Scalar apply_float(Op op, std::span<const Scalar> operands) {
    const F a = to_float<F>(operands[0]);
    const F b = operands.size() > 1 ? to_float<F>(operands[1]) : 0;
    switch (op) {
    case Op::Add: return from_float(a + b);
    case Op::Sub: return from_float(a - b);
    case Op::Mul: return from_float(a * b);
    case Op::Div: return from_float(a / b);
    case Op::Min: return operands[a < b ? 0 : 1];
    case Op::Max: return operands[a > b ? 0 : 1];
    case Op::Neg: return from_float(-a);
    case Op::Abs: return from_float(std::fabs(a));
    case Op::Eq: return from_bool(a == b);
    case Op::Ne: return from_bool(a != b);
    case Op::Lt: return from_bool(a < b);
    case Op::Le: return from_bool(a <= b);
    case Op::Fma: return from_float(std::fma(a, b, to_float<F>(operands[2])));
    case Op::Sqrt: return from_float(std::sqrt(a));
    case Op::Floor: return from_float(std::floor(a));
    case Op::Ceil: return from_float(std::ceil(a));
    case Op::Round: return from_float(std::nearbyint(a));
    case Op::Trunc: return from_float(std::trunc(a));
    default: bug("not an operation on floats");
    }
}

/// Works in f32, and rounds the result.
Scalar apply_small_float(Op op, Type type, std::span<const Scalar> operands) {
    std::array<Scalar, 3> wide;
    std::ranges::transform(operands, wide.begin(),
                           [](const Scalar& operand) { return convert(Float(32), operand); });
    return convert(type, apply_float<float>(op, std::span(wide).first(operands.size())));
}

Wide shift_left(Wide value, Wide amount) {
    if (amount < 0) return value >> std::min<Wide>(-amount, 64);
    if (amount >= 64) return 0;
    const uint64_t shifted = static_cast<uint64_t>(value) << static_cast<int>(amount);
    return shifted;
}

Wide divide(Wide a, Wide b) {
    if (b == 0) return 0;
    return b > 0 ? floor_div(a, b) : -floor_div(a, -b);
}

/// Without the extension of the sign.
uint64_t own_bits(const Scalar& value) {
    return value.bits & (UINT64_MAX >> (64 - value.type.bits()));
}

Wide apply_int(Op op, std::span<const Scalar> operands) {
    const Wide a = operands[0].as_int();
    const Wide b = operands.size() > 1 ? operands[1].as_int() : 0;
    switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return static_cast<int64_t>(operands[0].bits * operands[1].bits);
    case Op::Div: return divide(a, b);
    case Op::Mod: return b == 0 ? 0 : a - (divide(a, b) * b);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Abs: return a < 0 ? -a : a;
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::Lt: return a < b;
    case Op::Le: return a <= b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return ~a;
    case Op::Shl: return shift_left(a, b);
    case Op::Shr: return shift_left(a, -b);
    case Op::PopCount: return std::popcount(own_bits(operands[0]));
    case Op::LeadingZeros: return operands[0].type.bits() - std::bit_width(own_bits(operands[0]));
    case Op::TrailingZeros:
        return std::min(std::countr_zero(operands[0].bits), operands[0].type.bits());
    default: bug("not an operation on integers");
    }
}

}  // namespace

Scalar Scalar::of_int(Type type, Wide value) {
    if (type == Float(32)) return from_float(static_cast<float>(value));
    if (type == Float(64)) return from_float(static_cast<double>(value));
    if (type.is_float()) return of_float(type, static_cast<float>(value));
    const int spare = 64 - type.bits();
    const uint64_t top = static_cast<uint64_t>(value) << spare;
    return {type, is_signed(type) ? static_cast<uint64_t>(static_cast<int64_t>(top) >> spare)
                                  : top >> spare};
}

Scalar Scalar::of_float(Type type, double value) {
    ensure(type.is_float(), "of_float takes a float type");
    if (type.is_bfloat()) return {type, bfloat16_t(value).to_bits()};
    if (type.bits() == 16) return {type, float16_t(value).to_bits()};
    return type.bits() == 32 ? from_float(static_cast<float>(value)) : from_float(value);
}

Scalar Scalar::load(Type type, const void* element) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t bits = 0;
    std::memcpy(&bits, element, type.bytes());
    if (type.is_bool()) return from_bool(bits != 0);
    return type.is_float() ? Scalar{type, bits} : of_int(type, bits);
}

void Scalar::store(void* element) const {
    std::memcpy(element, &bits, type.bytes());
}

Wide Scalar::as_int() const {
    return is_signed(type) ? Wide{static_cast<int64_t>(bits)} : Wide{bits};
}

double Scalar::as_double() const {
    if (!type.is_float()) return static_cast<double>(as_int());
    if (type.is_bfloat()) return static_cast<double>(bfloat16_t::make_from_bits(bits));
    if (type.bits() == 16) return static_cast<double>(float16_t::make_from_bits(bits));
    return type.bits() == 32 ? to_float<float>(*this) : to_float<double>(*this);
}

std::string Scalar::to_string() const {
    if (type.is_bool()) return bits != 0 ? "true" : "false";
    if (!type.is_float()) return fmt::format("{}", as_int());
    if (is_small_float(type)) return convert(Float(32), *this).to_string();
    const std::string text = type.bits() == 32 ? fmt::format("{}", to_float<float>(*this))
                                               : fmt::format("{}", to_float<double>(*this));
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

Scalar apply(Op op, Type type, std::span<const Scalar> operands) {
    const Scalar& first = operands[0];
    switch (op) {
    case Op::Cast: return convert(type, first);
    case Op::Reinterpret: return Scalar::load(type, &first.bits);
    case Op::Select: return operands[first.bits != 0 ? 1 : 2];
    case Op::Likely: return first;
    default: break;
    }
    if (first.type == Float(32)) return apply_float<float>(op, operands);
    if (first.type == Float(64)) return apply_float<double>(op, operands);
    if (first.type.is_float()) return apply_small_float(op, type, operands);
    return Scalar::of_int(type, apply_int(op, operands));
}

}  // namespace tilewright::core
