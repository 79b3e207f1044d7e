#include "ir/interval.h"

#include "ir/interval_rules.h"
#include "ir/simplify.h"

namespace tilewright::core {

Expr Interval::extent() const {
    return hi - lo + 1;
}

Interval hull(const Interval& a, const Interval& b) {
    if (a == b) return a;
    return {a.lo && b.lo ? min(a.lo, b.lo) : Expr(), a.hi && b.hi ? max(a.hi, b.hi) : Expr()};
}

const Interval& IntervalAnalysis::operator()(const Expr& e) {
    if (const auto found = known_.find(e); found != known_.end()) return found->second;
    Interval derived = derive(e);
    return known_.emplace(e, std::move(derived)).first->second;
}

Interval IntervalAnalysis::derive(const Expr& e) {
    if (e->op == Op::Call && reads_) {
        if (auto known = reads_(e, *this)) return *known;
    }
    if (e->op == Op::Call || e->op == Op::Load || e->op == Op::Gather) return any_value(e);
    if (e->op == Op::MaskedLoad || e->op == Op::Undef) return any_value(e);
    if (e->args.empty()) return exactly(e);
    if (is_effect(e) || e->op == Op::Tuple) return (*this)(e[0]);

    std::vector<Interval> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) operands.push_back((*this)(arg));
    if (e->op == Op::Likely) return operands[0];

    if (std::ranges::all_of(operands, &Interval::is_point)) {
        std::vector<Expr> values;
        values.reserve(operands.size());
        for (size_t i = 0; i < operands.size(); ++i)
            values.push_back(cast(e[i]->type, operands[i].lo));
        return exactly(rebuild(e, std::move(values)));
    }
    if (e->type.is_float()) return float_interval(e, operands);
    if (e->type.is_bool()) return any_value(e);
    if (!e[0]->type.is_float()) return within_range(e, integer_interval(e, operands));
    return e->op == Op::Cast ? truncated_interval(e, operands[0]) : any_value(e);
}

}  // namespace tilewright::core
