#include "ir/extrema.h"

#include <span>

#include "ir/prove.h"

namespace tilewright::core {
namespace {

/// Each operand of one side is compared with each of the other.
constexpr size_t longest_nest = 16;

/// The one term of a sum that is itself a nest of `op`, or null. Grouping never leaves a constant
/// outside a nest, so a sum that has one stays whole, and can still cancel against that nest.
const Affine::Term* nested_term(Op op, const Affine& sum) {
    const auto is_nest = [&](const Affine::Term& term) {
        return term.atom->op == op && term.factor == 1;
    };
    if (sum.constant != 0 || std::ranges::count_if(sum.terms, is_nest) != 1) return nullptr;
    return &*std::ranges::find_if(sum.terms, is_nest);
}

/// Adds the operands of the nest `e`, each plus `offset`. It stops once there are too many.
void flatten_nest(Op op, const Expr& e, const Affine& offset, std::vector<Affine>& operands,
                  size_t depth = 0) {
    if (operands.size() > longest_nest) return;
    const Affine own = affine(e);
    Affine sum = offset;
    sum.add(e);
    const Affine::Term* nest = nested_term(op, own);
    if (nest == nullptr) return operands.push_back(std::move(sum));
    if (depth == longest_nest) return operands.resize(longest_nest + 1);
    sum.add(nest->atom, -1);
    for (const Expr& side : nest->atom->args) flatten_nest(op, side, sum, operands, depth + 1);
}

/// The term that the most operands have, if any two have one.
std::optional<Affine::Term> commonest_term(const std::vector<Affine>& operands) {
    std::optional<Affine::Term> best;
    std::tuple<ptrdiff_t, uint64_t, int64_t> best_rank{2, 0, INT64_MIN};
    for (const Affine& operand : operands) {
        for (const Affine::Term& term : operand.terms) {
            const auto has_it = [&](const Affine& other) {
                return std::ranges::count(other.terms, term) != 0;
            };
            const std::tuple rank{std::ranges::count_if(operands, has_it), term.atom->hash,
                                  term.factor};
            if (rank < best_rank) continue;
            best = term;
            best_rank = rank;
        }
    }
    return best;
}

Expr assemble_nest(Op op, std::vector<Affine> operands) {
    while (const std::optional<Affine::Term> shared = commonest_term(operands)) {
        std::vector<Affine> group;
        std::erase_if(operands, [&](const Affine& operand) {
            if (std::ranges::count(operand.terms, *shared) == 0) return false;
            std::erase(group.emplace_back(operand).terms, *shared);
            return true;
        });
        operands.push_back(Affine{{*shared}}.add(assemble_nest(op, std::move(group))));
    }
    std::vector<Expr> parts(operands.size());
    std::ranges::transform(operands, parts.begin(), &Affine::expr);
    // What depends on data comes last, so that the rest can leave its loop.
    std::ranges::sort(parts, {}, [](const Expr& part) {
        return std::tuple(part->reads_memory, -part->depth, part->hash);
    });
    Expr nest = parts.front();
    for (const Expr& part : std::span(parts).subspan(1)) nest = ordered_extremum(op, nest, part);
    return nest;
}

}  // namespace

Expr canonical_extremum(const Expr& e) {
    std::vector<Affine> operands;
    flatten_nest(e->op, e[0], {}, operands);
    const size_t left = operands.size();
    flatten_nest(e->op, e[1], {}, operands);
    if (operands.size() == 2 || operands.size() > longest_nest) return {};

    std::vector<Expr> alive(operands.size());
    std::ranges::transform(operands, alive.begin(), &Affine::expr);
    for (Expr& a : std::span(alive).first(left)) {
        for (Expr& b : std::span(alive).subspan(left)) {
            if (!a || !b) continue;
            // Of two that are always equal, the same one stays whichever side it is on.
            const auto [kept, other] = a->hash < b->hash ? std::pair(&a, &b) : std::pair(&b, &a);
            if (dominates(e->op, *kept, *other)) {
                *other = {};
            } else if (dominates(e->op, *other, *kept)) {
                *kept = {};
            }
        }
    }
    std::vector<Affine> needed;
    for (size_t i = 0; i < alive.size(); ++i) {
        if (alive[i]) needed.push_back(std::move(operands[i]));
    }
    return assemble_nest(e->op, std::move(needed));
}

Expr ordered_extremum(Op op, const Expr& a, const Expr& b) {
    const auto rank = [](const Expr& x) { return std::pair(x->depth, x->hash); };
    return rank(a) < rank(b) ? make(op, index_type, {b, a}) : make(op, index_type, {a, b});
}

bool dominates(Op op, const Expr& winner, const Expr& loser) {
    return op == Op::Min ? provably_le(winner, loser) : provably_le(loser, winner);
}

}  // namespace tilewright::core
