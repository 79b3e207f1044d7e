#include "lower/interior.h"

#include <numeric>

#include "ir/prove.h"
#include "ir/simplify.h"
#include "ir/solve.h"
#include "lower/lookahead.h"

namespace tilewright::core {
namespace {

constexpr int64_t short_inner_loop = 16;

class BorderFinder {
public:
    explicit BorderFinder(const For& loop) : var_(loop.var), min_(loop.min), max_(loop.max) {
        IntervalAnalysis::Scope inner;
        for_each_stmt(loop.body, [&](const Stmt& stmt) {
            if (const auto* let = stmt.as<Let>()) defined_within_.push_back(let->var->name);
            const auto* nested = stmt.as<For>();
            if (nested == nullptr) return;
            if (!largest_extent(nested->min, nested->max, short_inner_loop))
                long_loops_.push_back(nested->var->name);
            IntervalAnalysis bound(inner);
            const Interval span{bound(nested->min).lo, bound(nested->max).hi};
            // Unrolling can leave several loops over one variable.
            Interval& known = inner.try_emplace(nested->var, span).first->second;
            known = hull(known, span);
        });
        if (!inner.empty()) over_inner_loops_.emplace(std::move(inner));
    }

    const Expr& min() const { return min_; }
    const Expr& max() const { return max_; }

    Stmt strip(const Stmt& stmt) {
        if (const auto* store = stmt.as<Store>()) {
            return Store{strip_(store->target), strip_(store->value), store->mode};
        }
        if (const auto* prefetch = stmt.as<Prefetch>()) {
            // A prefetch may go astray, so its clamps need not narrow the interior.
            BorderFinder careless(For{var_, min_, max_, {}});
            return Prefetch{careless.strip_(prefetch->target)};
        }
        if (const auto* test = stmt.as<If>(); test && !test->otherwise && is_guard(*test)) {
            return branch(assume(strip_(test->condition), true), strip(test->then));
        }
        return map_children(stmt, [this](const Stmt& child) { return strip(child); });
    }

private:
    bool moves(const Expr& e) const { return uses(e, var_->name); }
    /// Whether a test holds in most iterations. That of a `print` does not, and one that moves with
    /// a long inner loop may fail somewhere in each.
    bool is_guard(const If& test) const {
        return test.then.as<Print>() == nullptr &&
               std::ranges::none_of(long_loops_,
                                    [&](Symbol var) { return uses(test.condition, var); });
    }

    Expr without_border(const Expr& e, std::vector<Expr> args) {
        if (is_index(e->type) && (e->op == Op::Min || e->op == Op::Max) &&
            moves(args[0]) != moves(args[1])) {
            const Expr& moving = args[moves(args[0]) ? 0 : 1];
            const Expr& fixed = args[moves(args[0]) ? 1 : 0];
            if (assume_at_most_zero(e->op == Op::Min ? moving - fixed : fixed - moving))
                return moving;
        }
        if (e->op == Op::Select && (e[1]->op == Op::Likely) != (e[2]->op == Op::Likely)) {
            args[0] = assume(args[0], e[1]->op == Op::Likely);
        }
        if (e->op == Op::Likely) return args[0];
        return args == e->args ? e : rebuild(e, std::move(args));
    }

    /// Narrows the interior until `condition` is `wanted`, as far as that can be done. Gives what
    /// is left of the condition.
    Expr assume(const Expr& condition, bool wanted) {
        if (!moves(condition)) return condition;
        if (condition->op == Op::Not) return rebuild(condition, {assume(condition[0], !wanted)});
        if (condition->op == (wanted ? Op::And : Op::Or)) {
            return rebuild(condition, {assume(condition[0], wanted), assume(condition[1], wanted)});
        }
        const Expr excess = excess_of(condition);
        if (!excess) return condition;
        return assume_at_most_zero(wanted ? excess : 1 - excess) ? truth(wanted) : condition;
    }

    bool assume_at_most_zero(const Expr& e) {
        if (e->reads_memory) return false;
        const auto constraint =
            solve_at_most_zero(over_inner_loops_ ? (*over_inner_loops_)(e).hi : e, var_);
        const auto is_used = [&](Symbol name) { return uses(constraint->limit, name); };
        if (!constraint || std::ranges::any_of(defined_within_, is_used)) return false;
        if (constraint->is_upper) {
            max_ = core::min(max_, constraint->limit);
        } else {
            min_ = core::max(min_, constraint->limit);
        }
        return true;
    }

    Expr var_;
    Expr min_;
    Expr max_;
    std::optional<IntervalAnalysis> over_inner_loops_;
    std::vector<Symbol> defined_within_;
    std::vector<Symbol> long_loops_;
    Rewriter strip_{std::bind_front(&BorderFinder::without_border, this)};
};

void find_period(const For& loop, Interior& interior) {
    ExprSet inner;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        if (const auto* nested = stmt.as<For>()) inner.insert(nested->var);
    });
    for_each_node(interior.body, [&](const Expr& e) {
        const auto divisor = is_index(e->type) ? constant_divisor(e) : std::nullopt;
        if (!divisor || e->reads_memory) return;
        Affine rest = affine(e[0]);
        const Affine moving =
            rest.extract([&](const auto& term) { return uses(term.atom, loop.var->name); });
        if (moving.terms.size() != 1 || moving.terms.front().atom != loop.var) return;
        const int64_t factor = moving.terms.front().factor;
        const int64_t period = std::lcm(interior.period, *divisor / std::gcd(*divisor, factor));
        if (period == interior.period || loop.width % period != 0) return;
        interior.period = period;

        // Terms that are not multiples of the factor cannot be absorbed into the phase.
        Affine phase = rest.extract([&](const auto& term) {
            return term.factor % factor == 0 && std::ranges::none_of(inner, [&](const Expr& var) {
                       return uses(term.atom, var->name);
                   });
        });
        for (Affine::Term& term : phase.terms) term.factor /= factor;
        interior.phase = phase.expr();
    });
}

}  // namespace

bool is_straight_line(const Stmt& body) {
    bool plain = true;
    for_each_stmt(body, [&](const Stmt& stmt) {
        plain &= stmt.as<Block>() || stmt.as<Store>() || stmt.as<Together>() || stmt.as<Prefetch>();
    });
    return plain;
}

Expr first_of_whole(const For& loop) {
    const Range& range = loop.var->range;
    return range.hi - range.lo + 1 == loop.width ? int_constant(index_type, range.lo) : loop.min;
}

Expr Interior::in_phase(const Expr& x) const {
    return (((x + phase) / period) * period) - phase;
}

Stmt border_loop(const For& loop, const Expr& step, const Expr& start, const Expr& skipped) {
    const Let position{loop.var, select(less(step, start), step, step + skipped)};
    return For{step, loop.min, loop.max - skipped,
               Block{{position, without_prefetches(loop.body)}}};
}

Interior find_interior(const For& loop) {
    BorderFinder finder(loop);
    const Stmt body = loop.partition == Partition::Never ? loop.body : finder.strip(loop.body);
    Interior interior{finder.min(), finder.max(), body, 1, index_constant(0)};
    find_period(loop, interior);
    return interior;
}

}  // namespace tilewright::core
