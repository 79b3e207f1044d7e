#include "program/indices.h"

#include "ir/simplify.h"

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
    Lifter(const Stage& stage, bool may_wrap) : may_wrap_(may_wrap) {
        for (const Symbol axis : stage.axes) {
            const Expr index = variable(axis, index_type, range_of(Int(32)));
            result_.axes.push_back(index);
            axis_names_ |= name_bit(axis);
            indices_.emplace(variable(axis, Int(32)), index);
            values_.emplace(variable(axis, Int(32)), cast(Int(32), index));
        }
        result_.value = value(stage.value);
    }

    IndexedValue result() && { return std::move(result_); }

private:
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
        if (!range_of(Int(32)).contains(index->range)) result_.must_fit.push_back(index);
        return index;
    }

    /// An index that wraps to the i32 `e`. Sums and products need no more than that.
    Expr congruent(const Expr& e) {
        if (const auto known = indices_.find(e); known != indices_.end()) return known->second;
        Expr index = may_wrap_ || e->reads_memory ? Expr() : quasi_affine(e);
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
    IndexedValue result_;
};

}  // namespace

IndexedValue lift_indices(const Stage& stage, bool may_wrap) {
    return Lifter(stage, may_wrap).result();
}

}  // namespace tilewright::core
