#include <bit>

#include "ir/interval_rules.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// Ends up to this size can be added and compared as indices without overflow.
constexpr Range workable{-(Wide{1} << 62), Wide{1} << 62};
/// Larger masks belong to hashes, not to coordinates.
constexpr int64_t largest_block = 1 << 16;

Expr end(Wide value) {
    return workable.contains({value, value}) ? int_constant(index_type, value) : Expr();
}

bool is_closed(const Interval& a) {
    return a.lo && a.hi;
}

Interval product(const Interval& a, const Interval& b) {
    const Expr p = a.lo * b.lo;
    const Expr q = a.lo * b.hi;
    const Expr r = a.hi * b.lo;
    const Expr s = a.hi * b.hi;
    for (const Interval* factor : {&b, &a}) {
        if (!factor->is_point() || !is_const(factor->lo)) continue;
        return factor->lo->range.lo >= 0 ? Interval{p, s} : Interval{s, p};
    }
    return {min(min(p, q), min(r, s)), max(max(p, q), max(r, s))};
}

Expr magnitude(const Interval& a) {
    return max(0 - a.lo, a.hi);
}

Interval quotient(const Interval& a, const Interval& b) {
    const Expr p = a.lo / b.lo;
    const Expr s = a.hi / b.hi;
    if (b.is_point()) return b.lo->range.lo >= 0 ? Interval{p, s} : Interval{min(p, s), max(p, s)};
    const Expr q = a.lo / b.hi;
    const Expr r = a.hi / b.lo;
    const Expr positive = less(0, b.lo);
    return {select(positive, min(p, q), 0 - magnitude(a)),
            select(positive, max(r, s), magnitude(a))};
}

/// A shift by a constant multiplies or divides by a power of two.
std::optional<Interval> shifted(const Expr& e, const Interval& a) {
    const auto amount = as_int(e[1]);
    if (!amount || *amount < -31 || *amount > 31) return std::nullopt;
    const Interval scale = exactly(index_constant(int64_t{1} << std::abs(*amount)));
    return (e->op == Op::Shl) == (*amount >= 0) ? product(a, scale) : quotient(a, scale);
}

Interval extremum(Op op, const Interval& a, const Interval& b) {
    const auto both = [&](const Expr& x, const Expr& y) {
        return x && y ? build(op, index_type, {x, y}) : Expr();
    };
    const auto either = [&](const Expr& x, const Expr& y) {
        return x && y ? both(x, y) : x ? x : y;
    };
    if (op == Op::Min) return {both(a.lo, b.lo), either(a.hi, b.hi)};
    return {either(a.lo, b.lo), both(a.hi, b.hi)};
}

/// `x | 1`, `x ^ 1` and `x & -2` change only low bits, so each keeps `x` within an aligned block.
std::optional<Interval> within_blocks(Op op, const Interval& a, const Expr& mask) {
    const auto k = as_int(mask);
    if (!k || !is_closed(a)) return std::nullopt;
    const int64_t changed = op == Op::And ? ~*k : *k;
    if (changed < 0 || changed >= largest_block) return std::nullopt;
    const auto block = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(changed) + 1));
    return Interval{((a.lo / block) * block) + (op == Op::Or ? changed : 0),
                    ((a.hi / block) * block) + (block - 1 - (op == Op::And ? changed : 0))};
}

/// The bounds of the result before it wraps.
std::optional<Interval> unwrapped(const Expr& e, const Interval& a, const Interval& b) {
    switch (e->op) {
    case Op::Cast: return a;
    case Op::Add: return Interval{a.lo + b.lo, a.hi + b.hi};
    case Op::Sub: return Interval{a.lo - b.hi, a.hi - b.lo};
    case Op::Mul: return product(a, b);
    case Op::Div: return quotient(a, b);
    case Op::Abs: return Interval{max(max(a.lo, 0 - a.hi), 0), magnitude(a)};
    case Op::Shl:
    case Op::Shr: return shifted(e, a);
    default: return std::nullopt;
    }
}

}  // namespace

Interval any_value(const Expr& e) {
    if (e->type.is_float()) return {{}, {}, {}, true};
    return {end(e->range.lo), end(e->range.hi)};
}

Interval exactly(const Expr& e) {
    if (e->type.is_float() || is_index(e->type)) return {e, e};
    if (!workable.contains(e->range)) return any_value(e);
    const Expr value = cast(index_type, e);
    return {value, value};
}

Interval within_range(const Expr& e, Interval bounds) {
    if (is_index(e->type)) return bounds;
    const Interval any = any_value(e);
    if (bounds.lo && any.lo && bounds.lo->range.lo < e->range.lo)
        bounds.lo = max(bounds.lo, any.lo);
    if (bounds.hi && any.hi && bounds.hi->range.hi > e->range.hi)
        bounds.hi = min(bounds.hi, any.hi);
    return bounds;
}

Interval integer_interval(const Expr& e, std::span<const Interval> operands) {
    const Interval& a = operands.front();
    const Interval& b = operands.back();
    if (e->op == Op::Select) return hull(operands[1], operands[2]);
    if (e->op == Op::Min || e->op == Op::Max) return extremum(e->op, a, b);
    if (e->op == Op::Mod && is_closed(b)) return {index_constant(0), max(magnitude(b) - 1, 0)};
    if (e->op == Op::Not && is_closed(a) && is_signed(e->type)) return {-1 - a.hi, -1 - a.lo};
    if (e->op == Op::And || e->op == Op::Or || e->op == Op::Xor) {
        if (const auto blocks = within_blocks(e->op, a, e[1])) return *blocks;
        if (const auto blocks = within_blocks(e->op, b, e[0])) return *blocks;
    }
    if (e->op == Op::And && e->range.lo < 0 && b.is_point() && is_closed(a)) {
        // A mask such as `width - 1`, whose sign is not known until the program runs.
        Interval any = any_value(e);
        if (!is_closed(any)) return any;
        const Expr masks = at_most(0, b.lo);
        return {select(masks, 0, any.lo), select(masks, b.lo, any.hi)};
    }
    if (!is_closed(a) || !is_closed(b)) return any_value(e);

    const auto exact = unwrapped(e, a, b);
    if (!exact) return any_value(e);
    if (is_index(e->type)) return *exact;

    // Decided from the node alone, so that every scope gets the same formula.
    const Range ranges[] = {e[0]->range, e->args.back()->range};
    const auto reach = exact_range(e->op, ranges);
    if (reach && range_of(e->type).contains(*reach) && workable.contains(*reach)) return *exact;
    Interval any = any_value(e);
    if (!reach || !is_closed(any) || (e->op != Op::Cast && !workable.contains(*reach))) return any;
    const Expr fits = all_of({at_most(any.lo, exact->lo), at_most(exact->hi, any.hi)});
    return {select(fits, exact->lo, any.lo), select(fits, exact->hi, any.hi)};
}

}  // namespace tilewright::core
