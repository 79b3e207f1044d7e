#include "lower/assumptions.h"

#include "ir/simplify.h"

namespace tilewright::core {

void assume(const Expr& condition, bool outcome, ExprMap& facts) {
    if (is_const(condition)) return;
    facts.emplace(condition, truth(outcome));
    if (condition->op == Op::Not) assume(condition[0], !outcome, facts);
    if (condition->op == (outcome ? Op::And : Op::Or)) {
        for (const Expr& part : condition->args) assume(part, outcome, facts);
    }
    // Floats that are equal may still differ, in the sign of zero.
    if (condition->op == (outcome ? Op::Eq : Op::Ne) && condition[0]->type.is_int_or_uint()) {
        if (is_const(condition[1])) facts.emplace(condition[0], condition[1]);
        if (is_const(condition[0])) facts.emplace(condition[1], condition[0]);
    }
}

Rewriter given(ExprMap facts) {
    uint64_t names = 0;
    for (const auto& [e, value] : facts) names |= e->names;
    auto rule = [facts = std::move(facts)](const Expr& e, std::vector<Expr> args) {
        if (const auto fact = facts.find(e); fact != facts.end()) return fact->second;
        return args == e->args ? e : rebuild(e, std::move(args));
    };
    return Rewriter(std::move(rule), names);
}

}  // namespace tilewright::core
