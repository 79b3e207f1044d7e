#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// Whether every effect of `e` that may happen is also part of `simpler`.
bool keeps_effects(const Expr& e, const Expr& simpler) {
    if (!e->has_effects) return true;
    ExprSet kept;
    for_each_node(simpler, kept, [](const Expr&) {});
    bool keeps = true;
    for_each_node(e, kept, [&](const Expr& lost) {
        if (is_effect(lost)) keeps &= is_const(lost[1]) && is_harmless(lost->op, lost[1]->value());
    });
    return keeps;
}

Expr apply_rules(const Expr& e) {
    if (e->type.is_vector()) return e;
    for (const Rule& rule : simplifier_rules()) {
        if (Expr simpler = rule.apply(e); simpler && keeps_effects(e, simpler)) return simpler;
    }
    return e;
}

}  // namespace

Expr build(Op op, Type type, std::vector<Expr> args) {
    return apply_rules(make(op, type, std::move(args)));
}

Expr rebuild(const Expr& e, std::vector<Expr> args) {
    return apply_rules(with_args(e, std::move(args)));
}

Expr simplify(const Expr& e) {
    return Rewriter(rebuild)(e);
}

Rewriter substitution(ExprMap values) {
    uint64_t names = 0;
    for (const auto& [from, to] : values) names |= from->names;
    auto rule = [values = std::move(values)](const Expr& e, std::vector<Expr> args) {
        if (!args.empty()) return args == e->args ? e : rebuild(e, std::move(args));
        const auto found = values.find(e);
        return found == values.end() ? e : found->second;
    };
    return Rewriter(std::move(rule), names);
}

Expr operator+(const IndexOperand& a, const IndexOperand& b) {
    return affine(a).add(b).expr();
}
Expr operator-(const IndexOperand& a, const IndexOperand& b) {
    return difference(a, b).expr();
}
Expr operator*(const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Mul, index_type, {a, b});
}
Expr operator/(const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Div, index_type, {a, b});
}
Expr operator%(const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Mod, index_type, {a, b});
}
Expr min(const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Min, index_type, {a, b});
}
Expr max(const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Max, index_type, {a, b});
}
Expr less(const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Lt, Bool(), {a, b});
}
Expr at_most(const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Le, Bool(), {a, b});
}
Expr equal(const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Eq, Bool(), {a, b});
}
Expr select(const Expr& condition, const IndexOperand& a, const IndexOperand& b) {
    return build(Op::Select, a->type, {condition, a, b});
}

Expr cast(Type type, const Expr& value) {
    return build(Op::Cast, type, {value});
}

Expr truth(bool value) {
    return int_constant(Bool(), value ? 1 : 0);
}

Expr all_of(const std::vector<Expr>& conditions) {
    Expr all = truth(true);
    for (const Expr& condition : conditions) all = build(Op::And, Bool(), {all, condition});
    return all;
}

}  // namespace tilewright::core
