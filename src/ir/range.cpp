#include "ir/range.h"

namespace tilewright::core {
namespace {

Wide magnitude(const Range& range) {
    return std::max(-range.lo, range.hi);
}

/// The hull of `f` at the four corners, which bounds any `f` that is monotonic in each operand.
template <typename F>
Range corners(const Range& a, const Range& b, F f) {
    const auto [lo, hi] = std::minmax({f(a.lo, b.lo), f(a.lo, b.hi), f(a.hi, b.lo), f(a.hi, b.hi)});
    return {lo, hi};
}

std::optional<Range> product(const Range& a, const Range& b) {
    Wide largest = 0;
    if (__builtin_mul_overflow(magnitude(a), magnitude(b), &largest)) return std::nullopt;
    return corners(a, b, [](Wide x, Wide y) { return x * y; });
}

Range quotient(const Range& a, const Range& b) {
    if (b.lo > 0) return corners(a, b, floor_div<Wide>);
    if (b.lo == 0) return hull(a, {0, 0});
    return {-magnitude(a), magnitude(a)};
}

Range remainder(const Range& a, const Range& b) {
    const Wide top = std::max<Wide>(magnitude(b) - 1, 0);
    return {0, a.lo >= 0 ? std::min(top, a.hi) : top};
}

std::optional<Range> bitwise(Op op, const Range& a, const Range& b) {
    if (a.lo >= 0 && b.lo >= 0) {
        if (op == Op::And) return Range{0, std::min(a.hi, b.hi)};
        Wide ones = 0;
        while (ones < std::max(a.hi, b.hi)) ones = (ones * 2) + 1;
        return Range{0, ones};
    }
    if (op == Op::And && (a.lo >= 0 || b.lo >= 0)) return Range{0, a.lo >= 0 ? a.hi : b.hi};
    return std::nullopt;
}

std::optional<Range> shifted(Op op, const Range& a, const Range& amount) {
    if (amount.hi < 0)
        return shifted(op == Op::Shl ? Op::Shr : Op::Shl, a, {-amount.hi, -amount.lo});
    if (amount.lo < 0) return std::nullopt;
    const Range scale{Wide{1} << std::min<Wide>(amount.lo, 64),
                      Wide{1} << std::min<Wide>(amount.hi, 64)};
    return op == Op::Shl ? product(a, scale) : quotient(a, scale);
}

}  // namespace

Range range_of(Type type) {
    if (!is_signed(type)) return {0, (Wide{1} << type.bits()) - 1};
    const Wide half = Wide{1} << (type.bits() - 1);
    return {-half, half - 1};
}

Range exact_integers(Type type) {
    if (!type.is_float()) return range_of(type);
    const Wide limit = Wide{2} << fraction_bits(type);
    return {-limit, limit};
}

std::optional<Range> exact_range(Op op, std::span<const Range> operands) {
    if (operands.empty()) return std::nullopt;
    const Range& a = operands.front();
    const Range& b = operands.back();
    switch (op) {
    case Op::Cast:
    case Op::Likely:
    case Op::Broadcast: return a;
    case Op::Shuffle: return hull(a, b);
    case Op::Add: return Range{a.lo + b.lo, a.hi + b.hi};
    case Op::Sub: return Range{a.lo - b.hi, a.hi - b.lo};
    case Op::Mul: return product(a, b);
    case Op::Div: return quotient(a, b);
    case Op::Mod: return remainder(a, b);
    case Op::Min: return Range{std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
    case Op::Max: return Range{std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
    case Op::Abs: return Range{std::max<Wide>({a.lo, -a.hi, 0}), magnitude(a)};
    case Op::And:
    case Op::Or:
    case Op::Xor: return bitwise(op, a, b);
    case Op::Shl:
    case Op::Shr: return shifted(op, a, b);
    case Op::Select: return hull(operands[1], operands[2]);
    default: return std::nullopt;
    }
}

}  // namespace tilewright::core
