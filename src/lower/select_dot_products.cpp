#include <array>

#include "ir/simplify.h"
#include "lower/passes.h"
#include "lower/shuffles.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

/// One factor of each of four products.
using Factors = std::array<Expr, dot_length>;

/// The bytes that `e` widens, as a vector or as the scalar in every lane. Else nothing.
Expr bytes_of(Expr e) {
    while (e->op == Op::Broadcast || (e->op == Op::Cast && is_integer(e[0]->type) &&
                                      e->type.bits() > 8 && fits(e[0], e->type)))
        e = Expr(e[0]);
    return is_integer(e->type) && e->type.bits() == 8 && e->reads_memory ? e : Expr();
}

/// The four scalars as one load, if they follow each other in memory.
Expr as_one_load(const Factors& factors) {
    const Expr& first = factors.front();
    for (int i = 0; i < dot_length; ++i) {
        const Expr& load = factors[i];
        if (load->op != Op::Load || load->type.is_vector() || load->name != first->name ||
            as_int(load[0] - first[0]) != i)
            return {};
    }
    return named(Op::Load, first->type.with_lanes(dot_length), first->name, {first[0]});
}

/// The four vectors as one shuffle, if they are all picked from the same vectors.
Expr as_one_shuffle(const Factors& factors) {
    const Expr& first = factors.front();
    const auto is_alike = [&](const Expr& e) {
        return e->op == Op::Shuffle && e->args == first->args && e->type == first->type;
    };
    if (!std::ranges::all_of(factors, is_alike)) return {};
    std::vector<int> picks(dot_length * first->lanes.size());
    for (size_t i = 0; i < picks.size(); ++i)
        picks[i] = factors[i % dot_length]->lanes[i / dot_length];
    return with_lanes(Op::Shuffle, first->type, std::move(picks), first->args);
}

/// Each lane's four factors next to each other, where they lie so already.
Expr side_by_side(const Factors& factors) {
    const Expr load = as_one_load(factors);
    return load ? load : as_one_shuffle(factors);
}

Expr woven(const Factors& factors, int lanes) {
    std::vector<Expr> vectors;
    vectors.reserve(dot_length);
    for (const Expr& e : factors)
        vectors.push_back(
            e->type.is_vector() ? e : make(Op::Broadcast, e->type.with_lanes(lanes), {e}));
    return interleaved(std::move(vectors));
}

/// Four products, if each has factors of the same types as the first.
std::optional<std::array<Factors, 2>> as_four_products(std::span<const Expr> terms) {
    if (terms.size() < dot_length) return std::nullopt;
    std::array<Factors, 2> sides;
    for (int i = 0; i < dot_length; ++i) {
        for (const int side : {0, 1}) {
            const Expr& bytes = sides[side][i] =
                terms[i]->op == Op::Mul ? bytes_of(terms[i][side]) : Expr();
            if (!bytes || bytes->type.element_of() != sides[side][0]->type.element_of())
                return std::nullopt;
        }
    }
    return sides;
}

class DotSelector {
public:
    Expr rewrite(const Expr& e) {
        if (!e->reads_memory) return e;
        if (const auto known = done_.find(e); known != done_.end()) return known->second;
        const bool is_sum = e->op == Op::Add && is_integer_vector(e) && e->type.bits() == 32;
        Expr result = is_sum && !links_.contains(e) ? dotted(e) : Expr();
        if (!result) {
            std::vector<Expr> args;
            args.reserve(e->args.size());
            for (const Expr& arg : e->args) args.push_back(rewrite(arg));
            result = with_equal_args(e, std::move(args));
        }
        return done_[e] = result;
    }

private:
    /// A part that another sum has taken in is one term, so that shared parts are walked once.
    void add_terms(const Expr& e, std::vector<Expr>& terms) {
        if (e->op != Op::Add || !links_.insert(e).second) return terms.push_back(e);
        for (const Expr& arg : e->args) add_terms(arg, terms);
    }

    Expr dotted(const Expr& sum) {
        std::vector<Expr> terms;
        add_terms(sum, terms);
        std::vector<Expr> others;
        std::vector<std::array<Expr, 2>> dots;
        for (size_t i = 0; i < terms.size(); ++i) {
            const auto sides = as_four_products(std::span(terms).subspan(i));
            std::array<Expr, 2> operands;
            if (sides) operands = {side_by_side((*sides)[0]), side_by_side((*sides)[1])};
            // To interleave both operands costs what the instruction would save.
            if (!operands[0] && !operands[1]) {
                others.push_back(terms[i]);
                continue;
            }
            for (const int side : {0, 1}) {
                if (!operands[side]) operands[side] = woven((*sides)[side], sum->type.lanes());
            }
            dots.push_back(operands);
            i += dot_length - 1;
        }
        if (dots.empty()) return {};
        Expr total = others.empty() ? splat(sum->type, 0) : Expr();
        for (const Expr& term : others)
            total = total ? operate(Op::Add, total, rewrite(term)) : rewrite(term);
        for (const auto& [a, b] : dots) {
            total = primitive(Primitive::dot_product, sum->type, {total, a, b},
                              &dots.back()[0] == &a ? sum->range : range_of(sum->type));
        }
        return total;
    }

    ExprSet links_;
    ExprMap done_;
};

}  // namespace

Stmt select_dot_products(const Stmt& body, Lowering& /*lowering*/) {
    DotSelector selector;
    return map_stored(body, std::bind_front(&DotSelector::rewrite, &selector));
}

}  // namespace tilewright::core
