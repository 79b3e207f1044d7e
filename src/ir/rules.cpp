// The simplifier's rules. They serve the analysis of indices; LLVM tidies the arithmetic on values.

#include <numeric>

#include "ir/extrema.h"
#include "ir/prove.h"
#include "ir/simplify.h"
#include "ir/solve.h"

namespace tilewright::core {
namespace {

bool is_index_op(const Expr& e, Op a, Op b) {
    return is_index(e->type) && (e->op == a || e->op == b);
}

Expr harmless_effect(const Expr& e) {
    return is_effect(e) && is_const(e[1]) && is_harmless(e->op, e[1]->value()) ? e[0] : Expr();
}

Expr fold_constants(const Expr& e) {
    if (e->op < Op::Cast || e->op > Op::Trunc || !std::ranges::all_of(e->args, is_const)) return {};
    std::vector<Scalar> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) operands.push_back(arg->value());
    return constant(apply(e->op, e->type, operands));
}

Expr only_value(const Expr& e) {
    if (e->type.is_float() || e->op == Op::Tuple || e->range.lo != e->range.hi) return {};
    return int_constant(e->type, e->range.lo);
}

Expr needless_cast(const Expr& e) {
    if (e->op != Op::Cast) return {};
    if (e[0]->type == e->type) return e[0];
    if (e[0]->op != Op::Cast || e[0]->type.is_float()) return {};
    const Expr& source = e[0][0];
    if (source->type.is_float() || !range_of(e[0]->type).contains(source->range)) return {};
    // A narrower source converts to a float faster than an index does.
    if (is_index(source->type) && e->type.is_float()) return {};
    return cast(e->type, source);
}

Expr known_select(const Expr& e) {
    if (e->op != Op::Select) return {};
    if (is_const(e[0])) return e[e[0]->bits != 0 ? 1 : 2];
    return e[1] == e[2] ? e[1] : Expr();
}

/// select(0 < x, x - 1, 0) is max(x - 1, 0), which has tight bounds and marks a border.
Expr select_as_extremum(const Expr& e) {
    if (!is_index_op(e, Op::Select, Op::Select)) return {};
    const Expr excess = excess_of(e[0]);
    if (!excess) return {};
    for (const auto& [op, gap] : {std::pair(Op::Min, e[1] - e[2]), {Op::Max, e[2] - e[1]}}) {
        if (gap == excess || gap == excess - 1) return build(op, index_type, {e[1], e[2]});
    }
    return {};
}

Expr known_logic(const Expr& e) {
    if (!e->type.is_bool() || (e->op != Op::And && e->op != Op::Or)) return {};
    if (e[0] == e[1]) return e[0];
    for (const int side : {0, 1}) {
        if (!is_const(e[side])) continue;
        const bool is_neutral = (e[side]->bits != 0) == (e->op == Op::And);
        return is_neutral ? e[1 - side] : e[side];
    }
    return {};
}

Expr canonical_sum(const Expr& e) {
    const bool is_multiple = is_index_op(e, Op::Mul, Op::Mul) && (is_const(e[0]) || is_const(e[1]));
    return is_multiple || is_index_op(e, Op::Add, Op::Sub) ? affine(e).expr() : Expr();
}

/// (4x + y + 9) / 4 is x + 2 + (y + 1) / 4, and (4x + y + 9) % 4 is (y + 1) % 4.
Expr whole_multiples(const Expr& e) {
    const auto divisor = is_index(e->type) ? constant_divisor(e) : std::nullopt;
    if (!divisor) return {};
    Affine rest = affine(e[0]);
    Affine whole = rest.extract([&](const auto& term) { return term.factor % *divisor == 0; });
    whole.constant = floor_div(rest.constant, *divisor);
    if (whole.terms.empty() && whole.constant == 0) return {};
    rest.constant -= whole.constant * *divisor;
    Expr remaining = build(e->op, index_type, {rest.expr(), e[1]});
    if (e->op == Op::Mod) return remaining;
    for (Affine::Term& term : whole.terms) term.factor /= *divisor;
    return whole.add(remaining).expr();
}

/// (2x + 1) / 4 is x / 2.
Expr common_factor(const Expr& e) {
    if (!is_index_op(e, Op::Div, Op::Div) || !constant_divisor(e)) return {};
    Affine numerator = affine(e[0]);
    int64_t common = *constant_divisor(e);
    for (const Affine::Term& term : numerator.terms) common = std::gcd(common, term.factor);
    if (common == 1) return {};
    for (Affine::Term& term : numerator.terms) term.factor /= common;
    numerator.constant = floor_div(numerator.constant, common);
    return numerator.expr() / (*constant_divisor(e) / common);
}

/// (x / 2 + 1) / 2 is (x + 2) / 4.
Expr nested_division(const Expr& e) {
    if (!is_index_op(e, Op::Div, Op::Div) || !constant_divisor(e)) return {};
    const Affine numerator = affine(e[0]);
    if (numerator.terms.size() != 1) return {};
    const auto& [inner, factor] = numerator.terms.front();
    if (factor != 1 || inner->op != Op::Div || !constant_divisor(inner)) return {};
    if (Wide{*as_int(inner[1])} * *as_int(e[1]) > INT32_MAX) return {};
    return (inner[0] + (inner[1] * numerator.constant)) / (inner[1] * e[1]);
}

Expr small_remainder(const Expr& e) {
    if (e->op != Op::Mod || !constant_divisor(e)) return {};
    return Range{0, *constant_divisor(e) - 1}.contains(e[0]->range) ? e[0] : Expr();
}

Expr dominant_operand(const Expr& e) {
    if (!is_index_op(e, Op::Min, Op::Max)) return {};
    for (const int side : {0, 1}) {
        if (dominates(e->op, e[side], e[1 - side])) return e[side];
    }
    return {};
}

/// min(a - x, b - x) is min(a, b) - x, which can leave a loop over x.
Expr shared_terms(const Expr& e) {
    if (!is_index_op(e, Op::Min, Op::Max)) return {};
    Affine a = affine(e[0]);
    const Affine b = affine(e[1]);
    const Affine shared = a.extract(
        [&](const auto& term) { return std::ranges::find(b.terms, term) != b.terms.end(); });
    if (shared.terms.empty()) return {};
    return shared.expr() + build(e->op, index_type, {a.expr(), e[1] - shared.expr()});
}

/// min(min(x + 1, y), x) is min(y, x). This also keeps the hull of many reads small.
Expr canonical_nest(const Expr& e) {
    if (!is_index_op(e, Op::Min, Op::Max)) return {};
    const Expr canonical = canonical_extremum(e);
    return canonical == e ? Expr() : canonical;
}

/// Makes min(8, n - i) and min(n - i, 8) one expression.
Expr operand_order(const Expr& e) {
    if (!is_index_op(e, Op::Min, Op::Max)) return {};
    const Expr ordered = ordered_extremum(e->op, e[0], e[1]);
    return ordered == e ? Expr() : ordered;
}

Expr known_comparison(const Expr& e) {
    if (e->op < Op::Eq || e->op > Op::Le || !is_index(e[0]->type)) return {};
    const Expr& a = e[0];
    const Expr& b = e[1];
    if (e->op == Op::Eq || e->op == Op::Ne) {
        const Range gap = difference(a, b).range();
        if (gap.lo > 0 || gap.hi < 0) return truth(e->op == Op::Ne);
        return gap.lo == gap.hi ? truth(e->op == Op::Eq) : Expr();
    }
    const Expr least = e->op == Op::Lt ? a + 1 : a;
    if (provably_le(least, b)) return truth(true);
    return provably_le(b + 1, least) ? truth(false) : Expr();
}

constexpr Rule rules[] = {
    {"harmless-effect", harmless_effect},
    {"fold-constants", fold_constants},
    {"only-value", only_value},
    {"needless-cast", needless_cast},
    {"known-select", known_select},
    {"select-as-extremum", select_as_extremum},
    {"known-logic", known_logic},
    {"canonical-sum", canonical_sum},
    {"whole-multiples", whole_multiples},
    {"common-factor", common_factor},
    {"nested-division", nested_division},
    {"small-remainder", small_remainder},
    {"dominant-operand", dominant_operand},
    {"shared-terms", shared_terms},
    {"canonical-nest", canonical_nest},
    {"operand-order", operand_order},
    {"known-comparison", known_comparison},
};

}  // namespace

std::span<const Rule> simplifier_rules() {
    return rules;
}

}  // namespace tilewright::core
