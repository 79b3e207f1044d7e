#include "ir/interval.h"

#include "ir/interval_rules.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// The value of `e`, if each of its operands has just one.
Expr only_value(const Expr& e, std::span<const Interval> operands) {
    std::vector<Expr> values;
    for (size_t i = 0; i < operands.size(); ++i) {
        const Interval& operand = operands[i];
        if (!operand.exact && !operand.is_point()) return {};
        values.push_back(operand.exact ? operand.exact : cast(e[i]->type, operand.lo));
    }
    return rebuild(e, std::move(values));
}

}  // namespace

Expr Interval::extent() const {
    return hi - lo + 1;
}

Interval hull(const Interval& a, const Interval& b) {
    if (a == b) return a;
    return {a.lo && b.lo ? min(a.lo, b.lo) : Expr(), a.hi && b.hi ? max(a.hi, b.hi) : Expr()};
}

IntervalAnalysis::IntervalAnalysis(Scope scope, Reads reads)
    : known_(std::move(scope)), reads_(std::move(reads)) {
    for (const auto& [var, interval] : known_) varying_.insert(var);
}

const Interval& IntervalAnalysis::operator()(const Expr& e) {
    if (const auto found = known_.find(e); found != known_.end()) return found->second;
    Interval derived = derive(e);
    return known_.emplace(e, std::move(derived)).first->second;
}

Interval IntervalAnalysis::derive(const Expr& e) {
    if (e->reads_memory) varying_.insert(e);
    if (e->op == Op::Call && reads_) {
        if (auto known = reads_(e, *this)) return *known;
    }
    if (e->op == Op::Call || e->op == Op::Load || e->op == Op::Gather) return any_value(e);
    if (e->args.empty()) return exactly(e);

    std::vector<Interval> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) {
        operands.push_back((*this)(arg));
        if (varying_.contains(arg)) varying_.insert(e);
    }
    if (e->op == Op::Likely) return operands[0];

    const Expr exact = only_value(e, operands);
    if (exact && !(e->type.is_float() && varying_.contains(e))) return exactly(exact);
    if (e->type.is_float()) {
        Interval bounds = float_interval(e, operands);
        bounds.exact = exact;
        return bounds;
    }
    if (e->type.is_bool()) return any_value(e);
    if (!e[0]->type.is_float()) return integer_interval(e, operands);
    return e->op == Op::Cast ? truncated_interval(e, operands[0]) : any_value(e);
}

}  // namespace tilewright::core
