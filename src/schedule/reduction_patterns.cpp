#include "schedule/reduction_patterns.h"

#include <array>
#include <map>

#include "ir/simplify.h"
#include "program/fixed_point.h"

namespace tilewright::core {
namespace {

/// A value that is `taken` if `gate` holds and `rival` beats what `contest.key` holds.
struct Challenge {
    Contest contest;
    Expr rival;
    Expr gate = {};
    Expr taken = {};
};

std::optional<Challenge> match_test(const Recurrence& recurrence, const Expr& test, bool wanted) {
    if (test->op == Op::Likely) return match_test(recurrence, test[0], wanted);
    if (test->op == Op::Not) return match_test(recurrence, test[0], !wanted);
    if (test->args.size() != 2 || recurrence.is_fresh(test[0]) == recurrence.is_fresh(test[1])) {
        return std::nullopt;
    }
    const int fresh = recurrence.is_fresh(test[0]) ? 0 : 1;
    if (test->op == Op::And && wanted) {
        auto challenge = match_test(recurrence, test[1 - fresh], true);
        if (!challenge || challenge->gate) return std::nullopt;
        challenge->gate = test[fresh];
        return challenge;
    }
    const auto key = std::ranges::find(recurrence.held, test[1 - fresh]);
    if ((test->op != Op::Lt && test->op != Op::Le) || key == recurrence.held.end()) {
        return std::nullopt;
    }
    return Challenge{{.key = static_cast<size_t>(key - recurrence.held.begin()),
                      .seeks = (fresh == 0) == wanted ? Op::Min : Op::Max,
                      .takes_ties = (test->op == Op::Le) == wanted,
                      .is_upset_by_nan = !wanted && (*key)->type.is_float()},
                     test[fresh]};
}

/// `e` as a choice between a fresh value and what `component` holds.
std::optional<Challenge> match_challenge(const Recurrence& recurrence, size_t component,
                                         const Expr& e) {
    if (e->op != Op::Select && e->op != Op::Min && e->op != Op::Max) return std::nullopt;
    const auto options = std::span(e->args).last(2);
    const bool takes_first = options[1] == recurrence.held[component];
    const Expr& taken = options[takes_first ? 0 : 1];
    if (!recurrence.is_fresh(taken) || (!takes_first && options[0] != recurrence.held[component])) {
        return std::nullopt;
    }
    if (e->op != Op::Select) {
        const bool is_upset = !takes_first && e->type.is_float();
        return Challenge{{component, e->op, !takes_first, is_upset}, taken, {}, taken};
    }
    auto challenge = match_test(recurrence, e[0], takes_first);
    if (!challenge) return std::nullopt;
    challenge->taken = taken;
    challenge->contest.condition = takes_first ? e[0] : make(Op::Not, Bool(), {e[0]});
    return challenge;
}

/// The same, where that component keeps the extreme itself.
std::optional<Challenge> match_extreme(const Recurrence& recurrence, size_t component,
                                       const Expr& e) {
    auto challenge = match_challenge(recurrence, component, e);
    const bool is_own =
        challenge && challenge->contest.key == component && challenge->taken == challenge->rival;
    return is_own ? challenge : std::nullopt;
}

class FoldMatcher {
public:
    FoldMatcher(const Recurrence& recurrence, size_t component)
        : recurrence_(recurrence), component_(component), held_(recurrence.held[component]) {}

    std::optional<Fold> match() && {
        const auto fold = of(recurrence_.values[component_]);
        // Wrapping keeps sums, products and bits, but not order.
        const bool compares =
            fold && (fold->op == Op::Min || fold->op == Op::Max || fold->saturates);
        return compares && may_wrap_ ? std::nullopt : fold;
    }

private:
    static std::optional<Fold> both(const std::optional<Fold>& a, const std::optional<Fold>& b) {
        if (!a || !b) return std::nullopt;
        if (!a->op || !b->op) return a->op ? a : b;
        if (a->op != b->op || a->saturates != b->saturates) return std::nullopt;
        return Fold{a->op, a->saturates, a->is_upset_by_nan || b->is_upset_by_nan,
                    a->takes_ties || b->takes_ties};
    }

    std::optional<Fold> of(const Expr& e) {
        if (e == held_) return Fold{};
        const Type type = held_->type;
        if (recurrence_.is_fresh(e) || e->type.is_float() != type.is_float() ||
            e->type.bits() < type.bits() || e->type.is_bool() != type.is_bool()) {
            return std::nullopt;
        }
        if (const auto known = folds_.find(e); known != folds_.end()) return known->second;
        if (!type.is_float()) may_wrap_ |= !range_of(type).contains(e->range);
        const auto fold = is_saturating_sum(e) ? Fold{Op::Add, true} : operation(e);
        return folds_[e] = fold;
    }

    std::optional<Fold> operation(const Expr& e) {
        const auto is_fresh = [&](size_t i) { return recurrence_.is_fresh(e[i]); };
        switch (e->op) {
        case Op::Cast:
        case Op::Likely: return of(e[0]);
        case Op::Select:
            if (is_fresh(0)) return both(of(e[1]), of(e[2]));
            if (const auto extreme = match_extreme(recurrence_, component_, e)) {
                return Fold{extreme->contest.seeks, false, extreme->contest.is_upset_by_nan,
                            extreme->contest.takes_ties};
            }
            return std::nullopt;
        case Op::Fma:
            return is_fresh(0) && is_fresh(1) ? both(Fold{Op::Add}, of(e[2])) : std::nullopt;
        case Op::Sub: return is_fresh(1) ? both(Fold{Op::Add}, of(e[0])) : std::nullopt;
        case Op::Add:
        case Op::Mul:
        case Op::Min:
        case Op::Max:
        case Op::And:
        case Op::Or:
        case Op::Xor: {
            if (!is_fresh(0) && !is_fresh(1)) return std::nullopt;
            const bool is_upset =
                (e->op == Op::Min || e->op == Op::Max) && e->type.is_float() && is_fresh(1);
            return both(Fold{e->op, false, is_upset}, of(e[is_fresh(0) ? 1 : 0]));
        }
        default: return std::nullopt;
        }
    }

    /// As `saturating` builds it, or as a wider sum that is capped.
    bool is_saturating_sum(const Expr& e) const {
        if (!held_->type.is_uint() || e->args.size() != 2 || e[0]->args.size() != 2) return false;
        if (e->op == Op::Add && e[0]->op == Op::Min && e->type == held_->type) {
            const Expr& a = e[0][0];
            const Expr& b = e[1];
            return (a == held_ ? recurrence_.is_fresh(b) : b == held_ && recurrence_.is_fresh(a)) &&
                   e == saturating(Op::Add, a, b);
        }
        const Wide top = range_of(held_->type).hi;
        if (e->op != Op::Min || e[0]->op != Op::Add || e[1]->range != Range{top, top}) return false;
        const Expr& sum = e[0];
        const int fresh = recurrence_.is_fresh(sum[0]) ? 0 : 1;
        return recurrence_.is_fresh(e[1]) && recurrence_.is_fresh(sum[fresh]) &&
               sum[1 - fresh] == make(Op::Cast, e->type, {held_}) &&
               Range{0, range_of(e->type).hi - top}.contains(sum[fresh]->range);
    }

    const Recurrence& recurrence_;
    size_t component_;
    Expr held_;
    bool may_wrap_ = false;
    std::unordered_map<Expr, std::optional<Fold>> folds_;
};

/// A fresh factor of a held component.
struct Weight {
    Expr factor;
    bool is_negated = false;

    bool operator==(const Weight&) const = default;
};

using Weights = std::map<size_t, Weight>;

bool add_product(const Recurrence& recurrence, const Expr& e, bool is_negated, Weights& weights) {
    const int fresh = recurrence.is_fresh(e[0]) ? 0 : 1;
    std::array factors{e[fresh], e[1 - fresh]};
    for (Expr& factor : factors) {
        if (factor->op != Op::Neg) continue;
        factor = Expr(factor[0]);
        is_negated = !is_negated;
    }
    // Contraction folds a minus sign into a constant.
    if (is_const(factors[0]) && factors[0]->type.is_float() &&
        factors[0]->value().as_double() < 0) {
        factors[0] = float_constant(e->type, -factors[0]->value().as_double());
        is_negated = !is_negated;
    }
    const auto held = std::ranges::find(recurrence.held, factors[1]);
    return recurrence.is_fresh(e[fresh]) && held != recurrence.held.end() &&
           weights.emplace(held - recurrence.held.begin(), Weight{factors[0], is_negated}).second;
}

/// Whether `e` is a sum of multiples of distinct held components.
bool add_terms(const Recurrence& recurrence, const Expr& e, bool is_negated, Weights& weights) {
    switch (e->op) {
    case Op::Neg: return add_terms(recurrence, e[0], !is_negated, weights);
    case Op::Mul: return add_product(recurrence, e, is_negated, weights);
    case Op::Fma:
        return add_product(recurrence, e, is_negated, weights) &&
               add_terms(recurrence, e[2], is_negated, weights);
    case Op::Add:
    case Op::Sub:
        return add_terms(recurrence, e[0], is_negated, weights) &&
               add_terms(recurrence, e[1], is_negated != (e->op == Op::Sub), weights);
    default: return false;
    }
}

/// The matrix, row by row, by which the components `first` and `second` are multiplied.
std::optional<std::vector<Weight>> mixing(const Recurrence& recurrence, size_t first,
                                          size_t second) {
    std::vector<Weight> matrix;
    for (const size_t row : {first, second}) {
        Weights weights;
        if (!add_terms(recurrence, recurrence.values[row], false, weights) || weights.size() != 2 ||
            !weights.contains(first) || !weights.contains(second)) {
            return std::nullopt;
        }
        matrix.insert(matrix.end(), {weights[first], weights[second]});
    }
    return matrix;
}

}  // namespace

Recurrence::Recurrence(std::vector<Expr> held, std::vector<Expr> values)
    : held(std::move(held)), values(std::move(values)) {
    dependent_.insert(this->held.begin(), this->held.end());
    for_each_node(tuple(this->values), [&](const Expr& e) {
        if (!std::ranges::all_of(e->args, [&](const Expr& arg) { return is_fresh(arg); })) {
            dependent_.insert(e);
        }
    });
}

std::optional<Fold> match_fold(const Recurrence& recurrence, size_t component) {
    return FoldMatcher(recurrence, component).match();
}

std::optional<Overwrite> match_overwrite(const Recurrence& recurrence, size_t component) {
    Overwrite result;
    ExprMap conditions;
    const std::function<Expr(const Expr&)> is_written = [&](const Expr& e) -> Expr {
        if (e == recurrence.held[component]) return truth(false);
        if (recurrence.is_fresh(e)) {
            result.values.insert(e);
            return truth(true);
        }
        if (e->op != Op::Select || !recurrence.is_fresh(e[0])) return {};
        if (const auto known = conditions.find(e); known != conditions.end()) return known->second;
        const Expr then = is_written(e[1]);
        const Expr otherwise = is_written(e[2]);
        return conditions[e] =
                   then && otherwise ? make(Op::Select, Bool(), {e[0], then, otherwise}) : Expr();
    };
    result.condition = is_written(recurrence.values[component]);
    return result.condition ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<Contest> match_contest(const Recurrence& recurrence, size_t component) {
    auto own = match_challenge(recurrence, component, recurrence.values[component]);
    if (!own || own->contest.key == component) return std::nullopt;
    const size_t key = own->contest.key;
    const auto extreme = match_extreme(recurrence, key, recurrence.values[key]);
    if (!extreme || extreme->rival != own->rival || extreme->gate != own->gate ||
        extreme->contest.seeks != own->contest.seeks) {
        return std::nullopt;
    }
    return own->contest;
}

bool is_complex_product(const Recurrence& recurrence) {
    if (recurrence.held.size() != 2) return false;
    const auto m = mixing(recurrence, 0, 1);
    return m && (*m)[0] == (*m)[3] && (*m)[1] == Weight{(*m)[2].factor, !(*m)[2].is_negated};
}

std::optional<size_t> match_matrix_product(const Recurrence& recurrence) {
    if (recurrence.held.size() != 4) return std::nullopt;
    for (const size_t distance : {1, 2}) {
        const auto m = mixing(recurrence, 0, distance);
        if (m && m == mixing(recurrence, 3 - distance, 3)) return distance;
    }
    return std::nullopt;
}

}  // namespace tilewright::core
