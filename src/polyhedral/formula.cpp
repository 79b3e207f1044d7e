#include "polyhedral/formula.h"

#include <array>
#include <unordered_map>

#include "ir/affine.h"

namespace tilewright::core {
namespace {

using Clause = Formula::Clause;

/// Forms stay below this, so that the next sum or 32-bit multiple cannot overflow.
constexpr Wide largest_factor = Wide{1} << 90;

/// `a + factor * b`.
LinearForm plus(LinearForm a, const LinearForm& b, Wide factor = 1) {
    for (const auto& [column, own] : b.factors) {
        a.factors[column] += own * factor;
        if (a.factors[column] == 0) a.factors.erase(column);
    }
    a.constant += b.constant * factor;
    return a;
}

bool is_tame(const LinearForm& form) {
    constexpr Range tame{-largest_factor, largest_factor};
    return tame.contains({form.constant, form.constant}) &&
           std::ranges::all_of(form.factors, [&](const auto& term) {
               return tame.contains({term.second, term.second});
           });
}

/// Whether an operation on integers gives what it would on unbounded ones.
bool is_exact(const Expr& e) {
    if (e->args.size() > 3 || e->type.is_bool()) return false;
    std::vector<Range> ranges;
    for (const Expr& arg : e->args) {
        if (arg->type.is_float()) return false;
        ranges.push_back(arg->range);
    }
    const auto exact = exact_range(e->op, ranges);
    return exact &&
           ((is_index(e->type) && e->op != Op::Cast) || range_of(e->type).contains(*exact));
}

class Translator {
public:
    Formula translate(const Expr& condition) && {
        formula_.root = holds(condition, true);
        return std::move(formula_);
    }

private:
    int add(Clause clause) {
        formula_.clauses.push_back(std::move(clause));
        return static_cast<int>(formula_.clauses.size()) - 1;
    }
    int all(std::vector<int> parts) { return add({Clause::all, {}, std::move(parts)}); }
    int any(std::vector<int> parts) { return add({Clause::any, {}, std::move(parts)}); }
    /// `a + gap <= b`.
    int ordered(const LinearForm& a, const LinearForm& b, Wide gap = 0) {
        LinearForm slack = plus(b, a, -1);
        slack.constant -= gap;
        return add({Clause::not_negative, std::move(slack)});
    }
    int branch(const Expr& condition, int then, int otherwise) {
        return any(
            {all({holds(condition, true), then}), all({holds(condition, false), otherwise})});
    }

    int holds(const Expr& e, bool wanted) {
        auto& known = clauses_[wanted ? 1 : 0];
        if (const auto found = known.find(e); found != known.end()) return found->second;
        const int clause = logic(e, wanted);
        return known[e] = clause;
    }

    int logic(const Expr& e, bool wanted) {
        switch (e->op) {
        case Op::Const: return (e->bits != 0) == wanted ? all({}) : any({});
        case Op::Likely: return holds(e[0], wanted);
        case Op::Not: return holds(e[0], !wanted);
        case Op::And:
        case Op::Or:
            return add({(e->op == Op::And) == wanted ? Clause::all : Clause::any,
                        {},
                        {holds(e[0], wanted), holds(e[1], wanted)}});
        case Op::Xor: return branch(e[0], holds(e[1], !wanted), holds(e[1], wanted));
        case Op::Select: return branch(e[0], holds(e[1], wanted), holds(e[2], wanted));
        case Op::Eq:
        case Op::Ne:
        case Op::Lt:
        case Op::Le:
            if (!e[0]->type.is_float()) return comparison(e, wanted);
            [[fallthrough]];
        default: return wanted ? ordered({}, atom(e), 1) : ordered(atom(e), {});
        }
    }

    int comparison(const Expr& e, bool wanted) {
        const LinearForm a = value(e[0]);
        const LinearForm b = value(e[1]);
        if (e->op == Op::Lt || e->op == Op::Le) {
            const Wide gap = e->op == Op::Lt ? 1 : 0;
            return wanted ? ordered(a, b, gap) : ordered(b, a, 1 - gap);
        }
        if ((e->op == Op::Eq) == wanted) return all({ordered(a, b), ordered(b, a)});
        return any({ordered(a, b, 1), ordered(b, a, 1)});
    }

    LinearForm value(const Expr& e) {
        if (is_const(e)) return {.constant = e->range.lo};
        if (const auto found = values_.find(e); found != values_.end()) return found->second;
        std::optional<LinearForm> form;
        if (e->type.is_bool()) form = choice(e, {.constant = 1}, {});
        if (is_exact(e)) form = operation(e);
        if (!form || !is_tame(*form)) form = atom(e);
        return values_[e] = *form;
    }

    std::optional<LinearForm> operation(const Expr& e) {
        switch (e->op) {
        case Op::Cast:
        case Op::Likely: return value(e[0]);
        case Op::Add:
        case Op::Sub: {
            LinearForm first = value(e[0]);
            return plus(std::move(first), value(e[1]), e->op == Op::Add ? 1 : -1);
        }
        case Op::Mul:
            for (const int side : {0, 1}) {
                if (!is_const(e[side]) || !range_of(Int(34)).contains(e[side]->range)) continue;
                return plus({}, value(e[1 - side]), e[side]->range.lo);
            }
            return std::nullopt;
        case Op::Div:
        case Op::Mod: return division(e);
        case Op::Min:
        case Op::Max: return extremum(e);
        case Op::Select: {
            const LinearForm then = value(e[1]);
            return choice(e[0], then, value(e[2]));
        }
        default: return std::nullopt;
        }
    }

    /// A new column, whose clauses `limits` gives from the column itself.
    template <typename Limits>
    LinearForm column(Limits limits) {
        const int id = static_cast<int>(formula_.columns.size());
        formula_.columns.emplace_back();
        LinearForm self{{{id, 1}}};
        Formula::Column made = limits(self);
        formula_.columns[id] = std::move(made);
        return self;
    }

    LinearForm atom(const Expr& e) {
        if (const auto found = atoms_.find(e); found != atoms_.end()) return found->second;
        return atoms_[e] = column([&](const LinearForm& self) {
                   const int within = all({ordered({.constant = e->range.lo}, self),
                                           ordered(self, {.constant = e->range.hi})});
                   return Formula::Column{within, within, e};
               });
    }

    std::optional<LinearForm> division(const Expr& e) {
        const auto divisor = constant_divisor(e);
        if (!divisor) return std::nullopt;
        const LinearForm a = value(e[0]);
        if (e->op == Op::Mod) {
            const LinearForm quotient = value(make(Op::Div, e->type, e->args));
            return *divisor <= UINT32_MAX ? std::optional(plus(a, quotient, -*divisor))
                                          : std::nullopt;
        }
        return column([&](const LinearForm& self) {
            const LinearForm whole = plus({}, self, *divisor);
            return Formula::Column{ordered(whole, a), ordered(a, whole, 1 - *divisor)};
        });
    }

    LinearForm extremum(const Expr& e) {
        const LinearForm a = value(e[0]);
        const LinearForm b = value(e[1]);
        return column([&](const LinearForm& self) {
            const std::vector below{ordered(self, a), ordered(self, b)};
            const std::vector above{ordered(a, self), ordered(b, self)};
            return e->op == Op::Min ? Formula::Column{all(below), any(above)}
                                    : Formula::Column{any(below), all(above)};
        });
    }

    LinearForm choice(const Expr& condition, const LinearForm& a, const LinearForm& b) {
        return column([&](const LinearForm& self) {
            const std::array sides{ordered(self, a), ordered(self, b), ordered(a, self),
                                   ordered(b, self)};
            return Formula::Column{branch(condition, sides[0], sides[1]),
                                   branch(condition, sides[2], sides[3])};
        });
    }

    Formula formula_;
    /// For where an expression fails, and where it holds.
    std::array<std::unordered_map<Expr, int>, 2> clauses_;
    std::unordered_map<Expr, LinearForm> values_;
    std::unordered_map<Expr, LinearForm> atoms_;
};

}  // namespace

Formula to_formula(const Expr& condition) {
    return Translator().translate(condition);
}

}  // namespace tilewright::core
