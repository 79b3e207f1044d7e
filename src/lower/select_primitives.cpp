#include <bit>
#include <cmath>

#include "lower/conversions.h"
#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

/// Below this, a product with a reciprocal in f32 truncates to the exact quotient.
constexpr Wide largest_float_dividend = Wide{1} << 22;

Range limited(const Range& range, Type type) {
    const auto [lo, hi] = range_of(type);
    return {std::clamp(range.lo, lo, hi), std::clamp(range.hi, lo, hi)};
}

/// The amount of a shift to the right by a constant within the width.
std::optional<int> right_shift(const Expr& e) {
    const auto amount = e->op == Op::Shr ? only_integer(e[1]) : std::nullopt;
    if (!amount || *amount < 0 || *amount >= e->type.bits()) return std::nullopt;
    return static_cast<int>(*amount);
}

bool is_exact(const Expr& e, Op op) {
    return e->op == op && never_wraps(e);
}

/// `a`, if `e` is exactly `a + constant`.
Expr without_addend(const Expr& e, Wide constant) {
    if (!is_exact(e, Op::Add)) return {};
    if (only_integer(e[1]) == constant) return e[0];
    return only_integer(e[0]) == constant ? e[1] : Expr();
}

/// Whether `e` is `(a >> n) + ((a >> (n - 1)) & 1)`, as the rounding built-ins write it.
bool is_rounding_shift(const Expr& e) {
    if (e->op != Op::Add || e[1]->op != Op::And || only_integer(e[1][1]) != 1) return false;
    const auto amount = right_shift(e[0]);
    return amount && right_shift(e[1][0]) == *amount - 1 && e[0][0] == e[1][0][0];
}

/// The product of two 16-bit lanes, plus `bias`, over two to the power `shift`.
Range scaled_product_range(const Expr& a, const Expr& b, Wide bias, int shift) {
    const Range factors[] = {a->range, b->range};
    const Range product = *exact_range(Op::Mul, factors);
    return {(product.lo + bias) >> shift, (product.hi + bias) >> shift};
}

class PrimitiveChooser {
public:
    PrimitiveChooser(const std::map<Symbol, Range>& stored, bool is_x86)
        : stored_(stored), is_x86_(is_x86) {}

    Rewriter rewrite{std::bind_front(&PrimitiveChooser::choose, this)};

private:
    Expr choose(const Expr& original, std::vector<Expr> args) {
        Expr e = with_equal_args(original, std::move(args));
        if (!is_integer(e->type)) return e;
        Expr chosen = is_x86_ ? from_float(original) : Expr();
        if (!chosen && e->type.is_vector()) {
            if (is_rounding_shift(original))
                chosen = rounded_shift(rewrite(original[0][0]), *right_shift(original[0]));
            if (!chosen) chosen = on_integers(e);
        }
        return chosen ? converted(e->type, chosen) : e;
    }

    /// This and the rules below give nothing, or the value of `e` in any integer type.
    Expr on_integers(const Expr& e) {
        switch (e->op) {
        case Op::Load:
        case Op::Gather:
            return stored_.contains(e->name) ? with_range(e, stored_.at(e->name)) : Expr();
        case Op::MaskedLoad:
            return stored_.contains(e->name) ? with_range(e, hull(stored_.at(e->name), {0, 0}))
                                             : Expr();
        case Op::Cast: return saturating_cast(e);
        case Op::Min:
        case Op::Max: return extremum(e);
        case Op::Abs: return magnitude(e);
        case Op::Shr: return shifted(e);
        case Op::Div: return quotient(e[0], only_integer(e[1]).value_or(0));
        default: return {};
        }
    }

    /// A cast from f32, with any clamp around it.
    Expr from_float(const Expr& original) {
        const Expr cast = unclamped(original);
        if (cast->op != Op::Cast || cast[0]->type.element_of() != Float(32)) return {};
        const Expr value = rewrite(cast[0]);
        Range limits = original->range;
        if (limits.hi > INT32_MAX && limits.lo == 0 && floats_.is_below_i32_limit(value))
            limits.hi = INT32_MAX;
        if (!range_of(Int(32)).contains(limits)) return {};
        const Expr result = converted(original->type, floats_.to_i32(value, limits));
        const Expr packed = result->type.is_vector() ? saturating_cast(result) : Expr();
        return packed ? packed : result;
    }

    Expr saturating_cast(const Expr& e) {
        if (e->op != Op::Cast || e->type.bits() > 16 || !is_integer(e[0]->type)) return {};
        const Expr value = unclamped(e[0]);
        if (value == e[0] || !fits(e[0], e->type) || widths_(value) <= e->type.bits()) return {};
        return clamped(
            primitive(Primitive::saturate, e->type, {value}, limited(value->range, e->type)),
            e->range);
    }

    /// The narrowest type of at most `bits` in which both operands of `e` are at hand.
    std::optional<Type> operand_type(const Expr& e, int bits) {
        for (const Type type : {UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(32)}) {
            if (type.bits() <= bits && widths_.is_held_in(e[0], type) &&
                widths_.is_held_in(e[1], type))
                return type.with_lanes(e->type.lanes());
        }
        return std::nullopt;
    }

    Expr extremum(const Expr& e) {
        for (const int side : {0, 1}) {
            if (e[side]->range.hi <= e[1 - side]->range.lo)
                return e[e->op == Op::Min ? side : 1 - side];
        }
        const Expr sum = unclamped(e);
        if (!is_exact(sum, Op::Add) && !is_exact(sum, Op::Sub)) return {};
        for (const Type element : {UInt(8), Int(8), UInt(16), Int(16)}) {
            const Type type = element.with_lanes(e->type.lanes());
            if (!fits(e, type) || bits_for(sum->range) <= type.bits() ||
                !widths_.is_held_in(sum[0], type) || !widths_.is_held_in(sum[1], type))
                continue;
            const Primitive kind =
                sum->op == Op::Add ? Primitive::saturating_add : Primitive::saturating_sub;
            return clamped(primitive(kind, type, {converted(type, sum[0]), converted(type, sum[1])},
                                     limited(sum->range, type)),
                           e->range);
        }
        return {};
    }

    Expr magnitude(const Expr& e) {
        if (e[0]->range.lo >= 0) return e[0];
        if (!is_exact(e[0], Op::Sub)) return {};
        const auto type = operand_type(e[0], bits_for(e[0]->range) / 2);
        if (!type) return {};
        const auto end = [&](Op op) {
            return converted(UInt(type->bits()),
                             operate(op, converted(*type, e[0][0]), converted(*type, e[0][1])));
        };
        return operate(Op::Sub, end(Op::Max), end(Op::Min));
    }

    Expr shifted(const Expr& e) {
        const int shift = right_shift(e).value_or(0);
        if (shift == 0) return {};
        if (const Expr value = without_addend(e[0], Wide{1} << (shift - 1))) {
            if (Expr rounded = rounded_shift(value, shift)) return rounded;
        }
        if (shift == 1 && is_exact(e[0], Op::Add)) return mean(e[0], false);
        if (!is_exact(e[0], Op::Mul) || bits_for(e[0]->range) <= 16) return {};
        for (const Type type : {UInt(16), Int(16)}) {
            if (const auto factors =
                    scaled_factors(e[0][0], e[0][1], std::max(16 - shift, 0), type))
                return operate(Op::Shr, high_product(*factors), std::max(shift - 16, 0));
        }
        return {};
    }

    /// Half of `sum`, without its carry.
    Expr mean(const Expr& sum, bool rounds) {
        const auto type = operand_type(sum, 32);
        if (!type) return {};
        const Expr a = converted(*type, sum[0]);
        const Expr b = converted(*type, sum[1]);
        if (rounds && type->is_uint() && type->bits() <= 16) {
            return primitive(Primitive::rounded_mean, *type, {a, b},
                             {(sum->range.lo + 1) / 2, (sum->range.hi + 1) / 2});
        }
        if (bits_for(sum->range) <= type->bits()) return {};
        const Expr half = operate(Op::Shr, operate(Op::Xor, a, b), 1);
        return rounds ? operate(Op::Sub, operate(Op::Or, a, b), half)
                      : operate(Op::Add, operate(Op::And, a, b), half);
    }

    /// `value` over two to the power `shift`, to nearest.
    Expr rounded_shift(const Expr& value, int shift) {
        if (shift == 1 && is_exact(value, Op::Add)) {
            if (Expr half = mean(value, true)) return half;
        }
        if (shift > 15 || widths_(value) < 16) return {};
        std::optional<Factors> factors;
        if (is_exact(value, Op::Mul))
            factors = scaled_factors(value[0], value[1], 15 - shift, Int(16));
        // Other machines have shifts that round.
        if (!factors && is_x86_)
            factors = scaled_factors(value, splat(value->type, 1), 15 - shift, Int(16));
        if (!factors) return {};
        const auto& [a, b] = *factors;
        const Range range = scaled_product_range(a, b, 1 << 14, 15);
        const bool may_wrap = range.hi > INT16_MAX;
        if (may_wrap && !is_x86_) return {};
        Expr product = primitive(Primitive::rounded_product, a->type, {a, b},
                                 may_wrap ? range_of(a->type) : range);
        if (!may_wrap) return product;
        // Only 2^15 wraps, and one less than any result fits.
        return operate(Op::Add, converted(value->type, operate(Op::Sub, product, 1)), 1);
    }

    using Factors = std::pair<Expr, Expr>;

    /// Factors of `type` whose product is `a * b << scale`. A constant takes all that it can.
    std::optional<Factors> scaled_factors(Expr a, Expr b, int scale, Type type) {
        if (!widths_.is_held_in(a, type) || !widths_.is_held_in(b, type)) return std::nullopt;
        if (only_integer(a)) std::swap(a, b);
        const auto has_room = [&](const Expr& e, int shift) {
            return range_of(type).contains({e->range.lo << shift, e->range.hi << shift});
        };
        int second = scale;
        while (!has_room(b, second)) --second;
        if (!has_room(a, scale - second)) return std::nullopt;
        return Factors{operate(Op::Shl, converted(type, a), scale - second),
                       operate(Op::Shl, converted(type, b), second)};
    }

    static Expr high_product(const Factors& factors) {
        const auto& [a, b] = factors;
        return primitive(Primitive::high_product, a->type, {a, b},
                         scaled_product_range(a, b, 0, 16));
    }

    Expr quotient(const Expr& value, Wide divisor) {
        if (divisor <= 0 || divisor > INT32_MAX) return {};
        if (const auto size = static_cast<uint32_t>(divisor); std::has_single_bit(size)) {
            const Expr floor = operate(Op::Shr, value, std::countr_zero(size));
            const Expr better = floor->op == Op::Shr ? shifted(floor) : Expr();
            return better ? better : floor;
        }
        // Whole divisors are added until nothing is negative.
        const Wide raised = -std::min<Wide>(floor_div(value->range.lo, divisor), 0);
        const Wide most = value->range.hi + (raised * divisor);
        const auto dividend = [&](Type type) {
            return operate(Op::Add, converted(type, value), raised * divisor);
        };
        Expr result;
        if (most <= UINT16_MAX && widths_(value) <= 16) {
            result = short_quotient(dividend(UInt(16)), most, divisor);
        } else if (is_x86_ && most < largest_float_dividend && value->type.bits() >= 32) {
            result = float_quotient(dividend(Int(32)), most, divisor);
        }
        return result ? operate(Op::Sub, converted(value->type, result), raised) : result;
    }

    /// A dividend known to be at most `most` often needs a shorter reciprocal than its type does.
    static Expr short_quotient(const Expr& value, Wide most, Wide divisor) {
        for (int shift = 0; shift < 16; ++shift) {
            const Wide one = Wide{1} << (16 + shift);
            const Wide reciprocal = (one + divisor - 1) / divisor;
            if (reciprocal > UINT16_MAX || ((reciprocal * divisor) - one) * most >= one) continue;
            return operate(
                Op::Shr,
                primitive(Primitive::high_product, value->type,
                          {value, splat(value->type, reciprocal)}, {0, (most * reciprocal) >> 16}),
                shift);
        }
        return {};
    }

    /// The reciprocal is rounded up, so that no exact multiple comes out too low.
    static Expr float_quotient(const Expr& value, Wide most, Wide divisor) {
        const double exact = 1 / static_cast<double>(divisor);
        auto reciprocal = static_cast<float>(exact);
        if (reciprocal < exact) reciprocal = std::nextafter(reciprocal, 1.0F);
        const Expr real = converted(Float(32), value);
        const Expr factor =
            make(Op::Broadcast, real->type, {float_constant(Float(32), reciprocal)});
        return primitive(Primitive::truncate, value->type, {operate(Op::Mul, real, factor)},
                         {0, most / divisor});
    }

    const std::map<Symbol, Range>& stored_;
    bool is_x86_;
    LaneWidths widths_;
    FloatConverter floats_;
};

}  // namespace

Stmt select_primitives(const Stmt& body, Lowering& lowering) {
    PrimitiveChooser chooser(lowering.stored_ranges, lowering.options.machine.arch == Target::X86);
    return map_stored(body, std::ref(chooser.rewrite));
}

}  // namespace tilewright::core
