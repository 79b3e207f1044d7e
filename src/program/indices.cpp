#include "program/indices.h"

#include "ir/simplify.h"
#include "ir/solve.h"

namespace tilewright::core {
namespace {

/// Larger multipliers belong to hashes, which are meant to wrap.
constexpr int64_t largest_stride = 1 << 16;
/// Indices this small cannot overflow however the simplifier regroups them.
constexpr Range tame{-(Wide{1} << 56), Wide{1} << 56};

/// `x - x % 2` as `x / 2 * 2`. Intervals bound a sum's terms one by one, and would lose a column.
Expr without_cancelled_remainders(const Expr& index) {
    Affine form = affine(index);
    for (const auto& [atom, factor] : affine(index).terms) {
        if (atom->op != Op::Mod || !constant_divisor(atom)) continue;
        Affine other = form;
        other.add(atom, -factor).add(atom[0] - ((atom[0] / atom[1]) * atom[1]), factor);
        if (other.terms.size() < form.terms.size()) form = std::move(other);
    }
    return form.expr();
}

class Lifter {
public:
    Lifter(bool may_wrap, const ExprMap& known) : may_wrap_(may_wrap), values_(known) {}

    Definition lift(const Stage& stage) && {
        for (const Symbol axis : stage.axes) {
            result_.pure_axes.emplace_back(result_.axes.size());
            add_axis(axis, range_of(Int(32)));
        }
        result_.coordinates = result_.axes;
        result_.value = value(stage.value);
        result_.where = stage.where;
        return std::move(result_);
    }

    Definition lift(const Stage& stage, const Update& update) && {
        for (const ReductionAxis& axis : update.domain) {
            const Expr first = cast(index_type, value(axis.min));
            // An axis ends with the last i32, and never wraps round.
            const Expr last = min(first + cast(index_type, value(axis.extent)) - 1, INT32_MAX);
            result_.reduction.push_back({first, last});
            add_axis(axis.name, {first->range.lo, std::max(first->range.lo, last->range.hi)});
        }
        result_.pure_axes.resize(stage.axes.size());
        for (int d = 0; d < stage.rank(); ++d) {
            if (!stage.is_pure(update, d)) continue;
            result_.pure_axes[d] = result_.axes.size();
            add_axis(stage.axes[d], range_of(Int(32)));
        }
        for (const Expr& condition : update.conditions) add_condition(value(condition), true);
        for (const Expr& place : update.coordinates) result_.coordinates.push_back(fitted(place));
        result_.value = value(update.value);
        result_.where = update.where;
        return std::move(result_);
    }

private:
    void add_axis(Symbol name, const Range& range) {
        const Expr index = variable(name, index_type, range);
        result_.axes.push_back(index);
        axis_names_ |= name_bit(name);
        indices_.emplace(variable(name, Int(32)), index);
        values_.emplace(variable(name, Int(32)), cast(Int(32), index));
    }

    void add_condition(const Expr& condition, bool wanted) {
        if (condition == truth(wanted)) return;
        if (condition->op == Op::Likely) return add_condition(condition[0], wanted);
        if (condition->op == Op::Not) return add_condition(condition[0], !wanted);
        if (condition->op == (wanted ? Op::And : Op::Or)) {
            add_condition(condition[0], wanted);
            return add_condition(condition[1], wanted);
        }
        if (!condition->reads_memory && !condition->has_effects) {
            if (const Expr excess = excess_of(condition)) {
                return result_.guards.push_back(wanted ? excess : 1 - excess);
            }
            if (condition->op == (wanted ? Op::Eq : Op::Ne) && is_index(condition[0]->type)) {
                result_.guards.push_back(condition[0] - condition[1]);
                return result_.guards.push_back(condition[1] - condition[0]);
            }
        }
        const Expr test = wanted ? condition : build(Op::Not, Bool(), {condition});
        result_.filter = result_.filter ? all_of({result_.filter, test}) : test;
    }

    /// `e` in its own type.
    Expr value(const Expr& e) {
        if (const auto known = values_.find(e); known != values_.end()) return known->second;
        const bool takes_indices = e->op == Op::Call || compares_coordinates(e);
        std::vector<Expr> args;
        args.reserve(e->args.size());
        for (const Expr& arg : e->args) args.push_back(takes_indices ? fitted(arg) : value(arg));
        const Expr lifted = rebuild(e, std::move(args));
        if (e->op == Op::Call && reads_.insert(lifted).second) result_.reads.push_back(lifted);
        return values_[e] = lifted;
    }

    bool compares_coordinates(const Expr& e) const {
        if (e->op < Op::Eq || e->op > Op::Le || e[0]->type != Int(32) || e->reads_memory) {
            return false;
        }
        return (e->names & axis_names_) != 0;
    }

    /// An index equal to the i32 `e`.
    Expr fitted(const Expr& e) {
        Expr index = without_cancelled_remainders(congruent(e));
        if (range_of(Int(32)).contains(index->range)) return index;
        if (may_wrap_) return cast(index_type, cast(Int(32), index));
        result_.must_fit.push_back(index);
        return index;
    }

    /// An index that wraps to the i32 `e`. Sums and products need no more than that.
    Expr congruent(const Expr& e) {
        if (const auto known = indices_.find(e); known != indices_.end()) return known->second;
        Expr index = e->reads_memory || e->has_effects ? Expr() : quasi_affine(e);
        if (!index || !tame.contains(index->range)) index = cast(index_type, value(e));
        return indices_[e] = index;
    }

    Expr quasi_affine(const Expr& e) {
        switch (e->op) {
        case Op::Add: return congruent(e[0]) + congruent(e[1]);
        case Op::Sub: return congruent(e[0]) - congruent(e[1]);
        case Op::Min: return min(fitted(e[0]), fitted(e[1]));
        case Op::Max: return max(fitted(e[0]), fitted(e[1]));
        case Op::Likely: return build(Op::Likely, index_type, {congruent(e[0])});
        case Op::Select: return select(value(e[0]), congruent(e[1]), congruent(e[2]));
        case Op::Mul:
        case Op::And:
            if (const auto first = as_int(value(e[0]))) return by_constant(e->op, e[1], *first);
            [[fallthrough]];
        case Op::Div:
        case Op::Mod:
        case Op::Shl:
        case Op::Shr:
            if (const auto second = as_int(value(e[1]))) return by_constant(e->op, e[0], *second);
            return {};
        default: return {};
        }
    }

    Expr by_constant(Op op, const Expr& e, int64_t k) {
        if (op == Op::Mul) return std::abs(k) <= largest_stride ? congruent(e) * k : Expr();
        if (k < 0) return {};
        switch (op) {
        case Op::Div: return fitted(e) / k;
        case Op::Mod: return fitted(e) % k;
        case Op::Shl: return k < 31 ? by_constant(Op::Mul, e, int64_t{1} << k) : Expr();
        case Op::Shr: return k < 31 ? fitted(e) / (int64_t{1} << k) : Expr();
        default: return (k & (k + 1)) == 0 ? congruent(e) % (k + 1) : Expr();
        }
    }

    bool may_wrap_;
    uint64_t axis_names_ = 0;
    ExprMap values_;
    ExprMap indices_;
    ExprSet reads_;
    Definition result_;
};

}  // namespace

Definition lift_indices(const Stage& stage, const Update* update, bool may_wrap,
                        const ExprMap& known) {
    return update == nullptr ? Lifter(may_wrap, known).lift(stage)
                             : Lifter(may_wrap, known).lift(stage, *update);
}

}  // namespace tilewright::core
