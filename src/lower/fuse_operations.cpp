#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

/// `sum` less one of its terms, which is `constant`. Nothing unless both sums are exact.
Expr without_term(const Expr& sum, Wide constant) {
    const Expr e = under_relabelling(sum);
    if (e->op != Op::Add || !never_wraps(e)) return {};
    for (const int side : {1, 0}) {
        if (only_integer(e[side]) == constant) return e[1 - side];
        const Expr rest = without_term(e[side], constant);
        if (!rest || !fits(rest, e->type)) continue;
        Expr shorter = operate(Op::Add, converted(e->type, rest), e[1 - side]);
        if (never_wraps(shorter)) return shorter;
    }
    return {};
}

/// The terms of a sum, each with whether it is added.
void list_terms(const Expr& e, bool is_added, std::vector<std::pair<Expr, bool>>& terms) {
    constexpr size_t most_terms = 32;
    if (e->op == Op::Cast && is_integer(e[0]->type) && e[0]->type.bits() == e->type.bits())
        return list_terms(e[0], is_added, terms);
    if ((e->op != Op::Add && e->op != Op::Sub) || terms.size() >= most_terms) {
        terms.emplace_back(e, is_added);
        return;
    }
    list_terms(e[0], is_added, terms);
    list_terms(e[1], is_added == (e->op == Op::Add), terms);
}

/// Sums have been regrouped, so a minimum may be far from its maximum.
Expr with_distance(const Expr& e) {
    if (e->op != Op::Sub || !is_integer_vector(e) || e->type.bits() > 32) return {};
    std::vector<std::pair<Expr, bool>> terms;
    list_terms(e, true, terms);
    const Expr least = terms.back().first;
    const auto most = std::ranges::find_if(terms, [&](const auto& term) {
        return term.second && term.first->op == Op::Max &&
               std::ranges::is_permutation(term.first->args, least->args);
    });
    if (least->op != Op::Min || terms.back().second || most == terms.end()) return {};
    const Type plain = e->type.with_code(Type::UInt);
    const Range range{0, most->first->range.hi - least->range.lo};
    Expr sum = converted(e->type, primitive(Primitive::distance, plain, least->args, range));
    terms.erase(most);
    terms.pop_back();
    for (const auto& [term, is_added] : terms)
        sum = operate(is_added ? Op::Add : Op::Sub, sum, converted(e->type, term));
    return sum;
}

/// `e` is a saturation.
Expr with_shift_fused(const Expr& e) {
    const Expr shift = under_relabelling(e[0]);
    const int bits = e->type.bits();
    const Wide amount = shift->op == Op::Shr ? only_integer(shift[1]).value_or(0) : 0;
    if (bits > 16 || shift->type.bits() != 2 * bits || amount < 1 || amount >= bits) return e;
    const Expr unrounded = without_term(shift[0], Wide{1} << (amount - 1));
    Expr value = unrounded ? unrounded : shift[0];
    // No instruction takes an unsigned operand to a signed result.
    const Type with_sign = Int(2 * bits, e->type.lanes());
    if (fits(value, with_sign)) value = converted(with_sign, value);
    if (value->type.is_uint() && e->type.is_int()) return e;
    return primitive(unrounded ? Primitive::rounding_narrow : Primitive::shifting_narrow, e->type,
                     {value, int_constant(Int(32), amount)}, e->range);
}

/// One narrowing rounds or clamps two registers, and a sum widens its terms for nothing.
Expr through_bytes(const Expr& term) {
    const Expr e = under_relabelling(term);
    const Type bytes = UInt(8, e->type.lanes());
    const Expr value = unclamped(e);
    if (!fits(e, bytes) || (value != e && e->range != range_of(bytes))) return term;
    const Expr narrow = with_shift_fused(primitive(Primitive::saturate, bytes, {value}, e->range));
    const bool saves = value != e || primitive_of(narrow) == Primitive::rounding_narrow;
    return saves ? converted(term->type, narrow) : term;
}

}  // namespace

Stmt fuse_operations(const Stmt& body, Lowering& lowering) {
    Rewriter fuse([&](const Expr& original, std::vector<Expr> args) {
        const bool is_sum = original->op == Op::Add || original->op == Op::Sub;
        Expr e = with_equal_args(original, std::move(args));
        if (Expr distance = with_distance(e)) return distance;
        if (is_sum && e->op == original->op && is_integer(e->type) && e->type.bits() == 16 &&
            e->type.lanes() >= lowering.options.machine.vector_bytes)
            return operate(e->op, through_bytes(e[0]), through_bytes(e[1]));
        return primitive_of(e) == Primitive::saturate ? with_shift_fused(e) : e;
    });
    return map_stored(body, std::ref(fuse));
}

}  // namespace tilewright::core
