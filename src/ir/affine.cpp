#include "ir/affine.h"

namespace tilewright::core {
namespace {

/// Only absurd coordinates overflow here, and generated code refuses those on entry.
int64_t multiply_add(int64_t a, int64_t b, int64_t c) {
    return static_cast<int64_t>((Wide{a} * b) + c);
}

void add_atom(std::vector<Affine::Term>& terms, const Expr& atom, int64_t factor) {
    const auto order = [](const Affine::Term& term) { return term.atom->hash; };
    const auto at = std::ranges::lower_bound(terms, atom->hash, {}, order);
    if (at == terms.end() || at->atom != atom) {
        terms.insert(at, {atom, factor});
        return;
    }
    at->factor = multiply_add(at->factor, 1, factor);
    if (at->factor == 0) terms.erase(at);
}

Expr multiple(const Expr& atom, int64_t factor) {
    return factor == 1 ? atom : make(Op::Mul, index_type, {atom, index_constant(factor)});
}

Expr plus(const Expr& sum, const Expr& term, Op op = Op::Add) {
    return sum ? make(op, index_type, {sum, term}) : term;
}

}  // namespace

Affine& Affine::add(const Expr& e, int64_t factor) {
    if (factor == 0) return *this;
    if (const auto value = as_int(e)) {
        constant = multiply_add(*value, factor, constant);
    } else if (e->op == Op::Add || e->op == Op::Sub) {
        add(e[0], factor).add(e[1], multiply_add(factor, e->op == Op::Add ? 1 : -1, 0));
    } else if (e->op == Op::Mul && (is_const(e[0]) || is_const(e[1]))) {
        const int known = is_const(e[1]) ? 1 : 0;
        add(e[1 - known], multiply_add(factor, *as_int(e[known]), 0));
    } else {
        add_atom(terms, e, factor);
    }
    return *this;
}

Affine Affine::scaled(int64_t factor) const {
    Affine result{{}, multiply_add(constant, factor, 0)};
    for (const Term& term : terms) result.add(term.atom, multiply_add(term.factor, factor, 0));
    return result;
}

Affine Affine::extract(const std::function<bool(const Term&)>& chosen) {
    Affine taken;
    std::erase_if(terms, [&](const Term& term) {
        if (!chosen(term)) return false;
        taken.terms.push_back(term);
        return true;
    });
    return taken;
}

Expr Affine::expr() const {
    Expr sum;
    for (const Term& term : terms) {
        if (term.factor > 0) sum = plus(sum, multiple(term.atom, term.factor));
    }
    const bool constant_leads = !sum;
    if (constant_leads) sum = index_constant(constant);
    for (const Term& term : terms) {
        if (term.factor > 0) continue;
        sum = plus(sum, multiple(term.atom, multiply_add(term.factor, -1, 0)), Op::Sub);
    }
    return constant_leads || constant == 0 ? sum : plus(sum, index_constant(constant));
}

Range Affine::range() const {
    // Far beyond any index, and far below overflow however many terms there are.
    constexpr Wide limit = Wide{1} << 100;
    Range sum{constant, constant};
    for (const auto& [atom, factor] : terms) {
        const Wide a = std::clamp(atom->range.lo * factor, -limit, limit);
        const Wide b = std::clamp(atom->range.hi * factor, -limit, limit);
        sum = {sum.lo + std::min(a, b), sum.hi + std::max(a, b)};
    }
    return sum;
}

Affine affine(const Expr& e) {
    return std::move(Affine().add(e));
}

Affine difference(const Expr& a, const Expr& b) {
    return std::move(Affine().add(a).add(b, -1));
}

std::optional<int64_t> constant_divisor(const Expr& e) {
    if (e->op != Op::Div && e->op != Op::Mod) return std::nullopt;
    const auto divisor = as_int(e[1]);
    return divisor > 0 ? divisor : std::nullopt;
}

}  // namespace tilewright::core
