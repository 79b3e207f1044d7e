#include "ir/prove.h"

namespace tilewright::core {
namespace {

/// The simplifier asks at every min and max, and an allocation asks once.
constexpr int quick_effort = 96;
constexpr int thorough_effort = 20000;
/// Scaling past this could overflow the factors.
constexpr int64_t largest_scale = int64_t{1} << 30;

/// The term grows with the larger operand, so both operands must be bounded and nothing is lost.
bool is_lossless(const Affine::Term& term) {
    return term.atom->op == (term.factor > 0 ? Op::Max : Op::Min);
}

bool can_expand(const Affine::Term& term) {
    const Op op = term.atom->op;
    return op == Op::Min || op == Op::Max || (op == Op::Div && constant_divisor(term.atom));
}

/// Only a term that shares a name with another can cancel.
bool may_cancel(const Affine& form, const Affine::Term& term) {
    return std::ranges::any_of(form.terms, [&](const Affine::Term& other) {
        return &other != &term && (other.atom->names & term.atom->names) != 0;
    });
}

/// As in a clamp. Which operand of another term will cancel it depends on that step's case.
bool hides_lossless(const Affine::Term& term) {
    return std::ranges::any_of(
        term.atom->args, [&](const Expr& operand) { return is_lossless({operand, term.factor}); });
}

/// Lossless steps go first, and the steps that lead to them. Then the deepest atom, since it may
/// contain the others.
const Affine::Term* next_to_expand(const Affine& form) {
    const auto rank = [](const Affine::Term& term) {
        const int urgency = is_lossless(term) ? 2 : hides_lossless(term) ? 1 : 0;
        return std::pair(urgency, term.atom->depth);
    };
    const Affine::Term* best = nullptr;
    for (const Affine::Term& term : form.terms) {
        if (!can_expand(term) || !may_cancel(form, term)) continue;
        if (best == nullptr || rank(term) > rank(*best)) best = &term;
    }
    return best;
}

class Prover {
public:
    /// With `only_decides`, a bound above `enough` is of no use, however tight it is.
    Prover(int effort, bool only_decides) : effort_(effort), only_decides_(only_decides) {}

    /// The search ends early at a bound of at most `enough`.
    Wide bound(const Affine& form, Wide enough) {
        const Wide plain = form.range().hi;
        if (plain <= enough || effort_-- <= 0) return plain;
        const Affine::Term* term = next_to_expand(form);
        if (term == nullptr) return plain;
        Affine rest = form;
        rest.add(term->atom, -term->factor);
        return std::min(plain, term->atom->op == Op::Div ? quotient(rest, *term, enough, plain)
                                                         : choice(rest, *term, enough, plain));
    }

private:
    /// `c * (a / c)` lies in `[a - c + 1, a]`.
    Wide quotient(const Affine& rest, const Affine::Term& term, Wide enough, Wide plain) {
        const int64_t divisor = *as_int(term.atom[1]);
        const auto too_large = [](int64_t factor) { return std::abs(factor) > largest_scale; };
        if (too_large(divisor) || too_large(term.factor) || too_large(rest.constant) ||
            std::ranges::any_of(rest.terms, too_large, &Affine::Term::factor)) {
            return plain;
        }
        Affine scaled = rest.scaled(divisor);
        scaled.add(term.atom[0], term.factor);
        if (term.factor < 0) scaled.constant -= term.factor * (divisor - 1);
        const Wide goal = std::max<Wide>((enough * divisor) + divisor - 1, INT64_MIN);
        return floor_div<Wide>(bound(scaled, goal), divisor);
    }

    Wide choice(const Affine& rest, const Affine::Term& term, Wide enough, Wide plain) {
        const auto with = [&](int operand, Wide goal) {
            return bound(Affine(rest).add(term.atom[operand], term.factor), goal);
        };
        const Wide first = with(0, enough);
        if (is_lossless(term)) {
            if (only_decides_ && first > enough) return plain;
            return first >= plain ? plain : std::max(first, with(1, std::max(enough, first)));
        }
        return first <= enough ? first : std::min(first, with(1, enough));
    }

    int effort_;
    bool only_decides_;
};

}  // namespace

Wide upper_bound(const Affine& form, int effort) {
    return Prover(effort, false).bound(form, INT64_MIN);
}

bool provably_le(const Expr& a, const Expr& b) {
    return Prover(quick_effort, true).bound(difference(a, b), 0) <= 0;
}

std::optional<int64_t> largest_extent(const Expr& lo, const Expr& hi, int64_t limit) {
    const Wide extent = upper_bound(difference(hi, lo), thorough_effort) + 1;
    if (extent > limit) return std::nullopt;
    return static_cast<int64_t>(std::max<Wide>(extent, 1));
}

}  // namespace tilewright::core
