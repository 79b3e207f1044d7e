#include "ir/simplify.h"
#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

/// A vector of half the width of its product, and the scalar that multiplies it.
struct ScaledVector {
    Expr narrow;
    Expr weight;
};

std::optional<ScaledVector> as_scaled(const Expr& e) {
    for (int side = 0; (e->op == Op::Mul && side < 2) || (e->op == Op::Shl && side < 1); ++side) {
        const Expr narrow = under_exact_casts(e[side]);
        const Expr weight = under_exact_casts(e[1 - side]);
        if (2 * narrow->type.bits() != e->type.bits() || weight->op != Op::Broadcast) continue;
        if (e->op == Op::Mul) return ScaledVector{narrow, weight[0]};
        const Wide shift = only_integer(weight).value_or(-1);
        if (shift >= 0 && shift < 8) return ScaledVector{narrow, int_constant(Int(32), 1 << shift)};
    }
    return std::nullopt;
}

Expr widening_product(const ScaledVector& term, Type type) {
    const Type narrow = term.narrow->type;
    const Expr weight = make(Op::Broadcast, narrow, {cast(narrow.element_of(), term.weight)});
    const Type wide = narrow.with_bits(type.bits());
    const Range factors[] = {term.narrow->range, term.weight->range};
    return converted(type, primitive(Primitive::widening_product, wide, {term.narrow, weight},
                                     *exact_range(Op::Mul, factors)));
}

class ProductWidener {
public:
    Expr rewrite(const Expr& e) {
        if (const auto known = done_.find(e); known != done_.end()) return known->second;
        if (e->op != Op::Add || !is_integer_vector(e) || e->type.bits() > 32)
            return done_[e] = within(e);
        Expr offset;
        const Expr sum = terms(e, offset);
        return done_[e] =
                   offset ? operate(Op::Add, sum, make(Op::Broadcast, e->type, {offset})) : sum;
    }

private:
    Expr within(const Expr& e) {
        if (e->type.is_scalar() && !e->reads_memory) return e;
        std::vector<Expr> args = e->args;
        for (Expr& arg : args) arg = rewrite(arg);
        return with_equal_args(e, std::move(args));
    }

    /// `e`, less what it adds to the scalar `offset`.
    Expr terms(const Expr& e, Expr& offset) {
        if (e->op == Op::Add && visited_.insert(e).second) {
            const Expr first = terms(e[0], offset);
            return operate(Op::Add, first, terms(e[1], offset));
        }
        if (e->op == Op::Add) return done_.contains(e) ? done_.at(e) : done_[e] = within(e);
        std::optional<ScaledVector> term = as_scaled(e);
        if (!term) return rewrite(e);
        term->narrow = rewrite(term->narrow);
        const Type narrow = term->narrow->type;
        if (fits(term->weight, narrow)) return widening_product(*term, e->type);
        const Type with_sign = narrow.with_code(Type::Int);
        if (!fits(term->weight, with_sign)) return rewrite(e);
        // Both factors must have one signedness, and an unsigned lane is a signed one plus a half.
        const Wide half = Wide{1} << (narrow.bits() - 1);
        term->narrow = converted(with_sign, operate(Op::Xor, term->narrow, half));
        const Type scalar = e->type.element_of();
        const Expr own =
            build(Op::Mul, scalar, {cast(scalar, term->weight), int_constant(scalar, half)});
        offset = offset ? build(Op::Add, scalar, {offset, own}) : own;
        return widening_product(*term, e->type);
    }

    ExprMap done_;
    /// Each sum is taken apart once, so that a shared one costs no more.
    ExprSet visited_;
};

}  // namespace

Stmt widen_products(const Stmt& body, Lowering& /*lowering*/) {
    return map_stored(body, [](const Expr& e) { return ProductWidener().rewrite(e); });
}

}  // namespace tilewright::core
