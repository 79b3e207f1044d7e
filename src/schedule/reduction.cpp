#include "schedule/reduction.h"

#include <map>

#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "program/fixed_point.h"
#include "schedule/reduction_patterns.h"

namespace tilewright::core {
namespace {

Expr held_part(size_t component, Type type) {
    return variable(Symbol(fmt::format("#held{}", component)), type);
}

Expr partial_part(size_t component, Type type) {
    return variable(Symbol(fmt::format("#partial{}", component)), type);
}

Expr fill(const std::vector<Expr>& parts, const std::vector<Expr>& held,
          const std::vector<Expr>& partial) {
    ExprMap values;
    for (size_t i = 0; i < held.size(); ++i) values[held_part(i, held[i]->type)] = held[i];
    for (size_t i = 0; i < partial.size(); ++i) {
        values[partial_part(i, partial[i]->type)] = partial[i];
    }
    return Rewriter([&](const Expr& e, std::vector<Expr> args) {
        const auto found = values.find(e);
        return found == values.end() ? with_args(e, std::move(args)) : found->second;
    })(tuple(parts));
}

/// A rewritten program does no arithmetic in 16-bit floats.
Expr operate(Op op, const Expr& a, const Expr& b) {
    if (!a->type.is_float() || a->type.bits() >= 32) return make(op, a->type, {a, b});
    const auto widened = [](const Expr& e) { return make(Op::Cast, Float(32), {e}); };
    return make(Op::Cast, a->type, {make(op, Float(32), {widened(a), widened(b)})});
}

bool reads(const Expr& e, Symbol array) {
    return std::ranges::any_of(find_all(e, Op::Call),
                               [&](const Expr& call) { return call->name == array; });
}

/// Nothing if the value reads another element of the stage than the one that it writes.
std::optional<Recurrence> recurrence_of(const Stage& stage, const Update& update) {
    std::vector<Expr> held;
    for (const Type type : stage.types()) held.push_back(held_part(held.size(), type));
    std::vector<Expr> values = components(update.value);
    for (size_t i = 0; i < values.size(); ++i) {
        values[i] = Rewriter([&](const Expr& e, std::vector<Expr> args) {
            if (e->op == Op::Undef && e->type == held[i]->type) return held[i];
            const bool is_held =
                e->op == Op::Call && e->name == stage.name && e->args == update.coordinates;
            return is_held ? held[e->bits] : with_args(e, std::move(args));
        })(values[i]);
        if (reads(values[i], stage.name)) return std::nullopt;
    }
    return Recurrence(std::move(held), std::move(values));
}

class Analysis {
public:
    Analysis(const Update& update, const Recurrence& recurrence)
        : update_(update), recurrence_(recurrence), held_(recurrence.held) {
        for (const Expr& part : held_) {
            partial_.push_back(partial_part(partial_.size(), part->type));
            result_.identity.push_back(int_constant(part->type, 0));
        }
        result_.step = recurrence.values;
        result_.merged = held_;
        result_.is_associative = result_.is_commutative = true;
    }

    Reduction run() && {
        if (is_complex_product(recurrence_)) {
            multiply_complex_numbers();
        } else if (const auto distance = match_matrix_product(recurrence_)) {
            multiply_matrices(*distance);
        } else {
            add_components();
        }
        return std::move(result_);
    }

private:
    void keep_order(const char* obstacle) {
        if (result_.is_commutative) result_.obstacle = obstacle;
        result_.is_commutative = false;
    }

    void keep_grouping(const char* obstacle) {
        if (result_.is_associative) result_.obstacle = obstacle;
        result_.is_associative = result_.is_commutative = false;
    }

    /// `is_exact` says that regrouping alone keeps a float's bits.
    void note_arithmetic(Type type, bool is_exact) {
        if (!type.is_float() || !update_.is_strict) return;
        const char* obstacle = "combines floats under strict_float, which fixes their order";
        if (is_exact) return keep_order(obstacle);
        keep_grouping(obstacle);
    }

    /// Adds a component to the partial result that says whether `condition` has ever held.
    Expr ever(const Expr& condition) {
        const auto [entry, is_new] = flags_.try_emplace(condition, result_.identity.size());
        const size_t flag = entry->second;
        if (is_new) {
            result_.identity.push_back(truth(false));
            result_.step.push_back(make(Op::Or, Bool(), {held_part(flag, Bool()), condition}));
        }
        return partial_part(flag, Bool());
    }

    void take_partial_if(size_t i, const Expr& condition) {
        result_.merged[i] = make(Op::Select, held_[i]->type, {condition, partial_[i], held_[i]});
    }

    void add_components() {
        std::map<size_t, Contest> contests;
        for (size_t i = 0; i < held_.size(); ++i) {
            if (const auto fold = match_fold(recurrence_, i)) {
                add_fold(i, *fold);
            } else if (const auto contest = match_contest(recurrence_, i)) {
                contests.emplace(i, *contest);
            } else if (const auto last = match_overwrite(recurrence_, i)) {
                add_overwrite(i, *last);
            } else {
                keep_grouping("is not known to be associative");
            }
        }
        for (const auto& [i, contest] : contests) add_contest(i, contest);
    }

    void add_fold(size_t i, const Fold& fold) {
        if (!fold.op) return;
        const Type type = held_[i]->type;
        result_.identity[i] = identity_element(*fold.op, type);
        // With the operands in this order, min and max of the identity keep a held NaN.
        result_.merged[i] = fold.saturates ? saturating(Op::Add, held_[i], partial_[i])
                                           : operate(*fold.op, partial_[i], held_[i]);
        result_.is_upset_by_nan |= fold.is_upset_by_nan;
        const bool compares = fold.op == Op::Min || fold.op == Op::Max;
        note_arithmetic(type, compares && !fold.is_upset_by_nan && !fold.takes_ties);
    }

    void add_contest(size_t i, const Contest& contest) {
        keep_order("chooses among equal extremes by their order");
        std::vector<Expr> rivals{partial_[contest.key], held_[contest.key]};
        if (contest.seeks == Op::Max) std::swap(rivals[0], rivals[1]);
        const Expr beats = make(Op::Lt, Bool(), rivals);
        take_partial_if(i, beats);
        if (contest.takes_ties) {
            // A part without iterations must not win by tying. The flag tests against the identity
            // and gates the key too, so that both stages can be factored again.
            std::vector<Expr> start = held_;
            start[contest.key] = result_.identity[contest.key];
            const Expr has_run = ever(fill({contest.condition}, start, {}));
            take_partial_if(i, make(Op::And, Bool(), {has_run, make(Op::Le, Bool(), rivals)}));
            take_partial_if(contest.key, make(Op::And, Bool(), {has_run, beats}));
        }
        result_.is_upset_by_nan |= contest.is_upset_by_nan;
        note_arithmetic(held_[contest.key]->type, !contest.is_upset_by_nan);
    }

    void add_overwrite(size_t i, const Overwrite& overwrite) {
        const auto varies = [&](const ReductionAxis& axis) {
            return uses(*overwrite.values.begin(), axis.name);
        };
        if (overwrite.values.size() > 1 || std::ranges::any_of(update_.domain, varies)) {
            keep_order("keeps the last value that it writes");
        }
        take_partial_if(i, ever(overwrite.condition));
    }

    Expr term(size_t partial, size_t held) const {
        return operate(Op::Mul, partial_[partial], held_[held]);
    }

    void multiply_complex_numbers() {
        result_.identity[0] = int_constant(held_[0]->type, 1);
        result_.merged = {operate(Op::Sub, term(0, 0), term(1, 1)),
                          operate(Op::Add, term(0, 1), term(1, 0))};
        note_arithmetic(held_[0]->type, false);
    }

    /// A partial result's two pairs are the images of (1, 0) and (0, 1).
    void multiply_matrices(size_t distance) {
        keep_order("multiplies matrices, which is not commutative");
        result_.identity[0] = result_.identity[3] = int_constant(held_[0]->type, 1);
        const size_t other = 3 - distance;
        for (const size_t pair : {size_t{0}, other}) {
            for (const size_t row : {size_t{0}, distance}) {
                result_.merged[pair + row] =
                    operate(Op::Add, term(row, pair), term(other + row, pair + distance));
            }
        }
        note_arithmetic(held_[0]->type, false);
    }

    const Update& update_;
    const Recurrence& recurrence_;
    const std::vector<Expr>& held_;
    std::vector<Expr> partial_;
    std::unordered_map<Expr, size_t> flags_;
    Reduction result_;
};

}  // namespace

Expr Reduction::advance(const std::vector<Expr>& held) const {
    return fill(step, held, {});
}

Expr Reduction::merge(const std::vector<Expr>& held, const std::vector<Expr>& partial) const {
    return fill(merged, held, partial);
}

Reduction analyse_reduction(const Stage& stage, const Update& update) {
    const auto reads_stage = [&](const Expr& e) { return reads(e, stage.name); };
    if (std::ranges::any_of(update.coordinates, reads_stage) ||
        std::ranges::any_of(update.conditions, reads_stage)) {
        return {.obstacle = "reads its own stage to decide where or whether to write"};
    }
    const auto recurrence = recurrence_of(stage, update);
    if (!recurrence) return {.obstacle = "reads other elements than the one that it writes"};
    return Analysis(update, *recurrence).run();
}

}  // namespace tilewright::core
