#include "ir/solve.h"

#include "ir/simplify.h"

namespace tilewright::core {

Expr excess_of(const Expr& comparison) {
    const Op op = comparison->op;
    if ((op != Op::Lt && op != Op::Le) || !is_index(comparison[0]->type)) return {};
    return comparison[0] - comparison[1] + (op == Op::Lt ? 1 : 0);
}

std::optional<Constraint> solve_at_most_zero(const Expr& e, const Expr& var) {
    if (e->reads_memory) return std::nullopt;
    Affine rest = affine(e);
    Affine moving = rest.extract([&](const auto& term) { return uses(term.atom, var->name); });
    const Affine remainders = moving.extract(
        [](const auto& term) { return term.atom->op == Op::Mod && constant_divisor(term.atom); });
    if (moving.terms.size() != 1) return std::nullopt;
    rest.constant += static_cast<int64_t>(remainders.range().hi);

    const auto& [atom, factor] = moving.terms.front();
    const bool is_upper = factor > 0;
    const Expr limit = is_upper ? (0 - rest.expr()) / factor : (rest.expr() - factor - 1) / -factor;
    if (atom == var) return Constraint{is_upper, limit};
    if (atom->op != Op::Div || !constant_divisor(atom)) return std::nullopt;
    return solve_at_most_zero(
        is_upper ? atom[0] - ((limit + 1) * atom[1]) + 1 : (limit * atom[1]) - atom[0], var);
}

std::optional<Constraint> solve_exactly(const Expr& e, const Expr& var) {
    const auto moves = [&](const Expr& part) { return uses(part, var->name); };
    if (std::ranges::any_of(find_all(e, Op::Mod), moves)) return std::nullopt;
    return solve_at_most_zero(e, var);
}

}  // namespace tilewright::core
