#include "lower/masks.h"

#include "ir/primitive.h"
#include "ir/simplify.h"
#include "ir/solve.h"

namespace tilewright::core {
namespace {

std::optional<LaneSpan> lanes_within(const Expr& excess, const Expr& lane, int width) {
    const auto bound = solve_exactly(excess, lane);
    if (!bound) return std::nullopt;
    LaneSpan span = all_lanes(width);
    if (bound->is_upper) span.last = min(span.last, bound->limit);
    if (!bound->is_upper) span.first = max(span.first, bound->limit);
    return span;
}

/// The constant step of `index` from each lane to the next.
std::optional<int64_t> step_between_lanes(const Expr& index, const Expr& lane) {
    const Affine moving =
        affine(index).extract([&](const auto& term) { return uses(term.atom, lane->name); });
    if (moving.terms.size() != 1 || moving.terms.front().atom != lane) return std::nullopt;
    return moving.terms.front().factor;
}

/// Two conditions on different variables that together are `condition`.
std::optional<std::pair<Expr, Expr>> separable_parts(const Expr& condition) {
    const bool is_negated = condition->op == Op::Not;
    const Expr& e = is_negated ? condition[0] : condition;
    if (e->op != (is_negated ? Op::Or : Op::And) ||
        std::ranges::is_permutation(find_all(e[0], Op::Var), find_all(e[1], Op::Var)))
        return std::nullopt;
    const auto part = [&](int i) { return is_negated ? build(Op::Not, Bool(), {e[i]}) : e[i]; };
    return std::pair(part(0), part(1));
}

}  // namespace

Expr LaneSpan::has_any() const {
    return all_of({when, at_most(first, last)});
}

LaneSpan all_lanes(int width) {
    return {index_constant(0), index_constant(width - 1), truth(true)};
}

LaneSpan common_lanes(const LaneSpan& a, const LaneSpan& b) {
    return {max(a.first, b.first), min(a.last, b.last), all_of({a.when, b.when})};
}

std::optional<LaneSpan> lanes_where(const Expr& condition, bool wanted, const Expr& lane,
                                    int width) {
    if (!uses(condition, lane->name)) {
        LaneSpan span = all_lanes(width);
        span.when = wanted ? condition : build(Op::Not, Bool(), {condition});
        return span;
    }
    if (condition->op == Op::Not || condition->op == Op::Likely)
        return lanes_where(condition[0], wanted != (condition->op == Op::Not), lane, width);
    if (condition->op == (wanted ? Op::And : Op::Or)) {
        const auto a = lanes_where(condition[0], wanted, lane, width);
        const auto b = a ? lanes_where(condition[1], wanted, lane, width) : std::nullopt;
        return b ? std::optional(common_lanes(*a, *b)) : std::nullopt;
    }
    const Expr excess = excess_of(condition);
    return excess ? lanes_within(wanted ? excess : 1 - excess, lane, width) : std::nullopt;
}

std::optional<UnclampedIndex> without_clamps(const Expr& index, const Expr& lane, int width) {
    const auto moves = [&](const Expr& e) { return uses(e, lane->name); };
    Affine rest = affine(index);
    const Affine moving = rest.extract([&](const auto& term) { return moves(term.atom); });
    if (moving.terms.size() != 1) return std::nullopt;
    const auto& [atom, factor] = moving.terms.front();
    if (atom == lane) return UnclampedIndex{index, all_lanes(width)};
    const bool divides = atom->op == Op::Div && constant_divisor(atom);
    if (!divides && atom->op != Op::Min && atom->op != Op::Max) return std::nullopt;
    if (moves(atom[0]) && moves(atom[1])) return std::nullopt;
    const int side = moves(atom[0]) ? 0 : 1;
    auto inner = without_clamps(atom[side], lane, width);
    if (!inner) return std::nullopt;
    if (divides)
        return UnclampedIndex{rest.add(inner->index / atom[1], factor).expr(), inner->span};
    const Expr excess = inner->index - atom[1 - side];
    const auto span = lanes_within(atom->op == Op::Min ? excess : 0 - excess, lane, width);
    if (!span) return std::nullopt;
    return UnclampedIndex{rest.add(inner->index, factor).expr(), common_lanes(inner->span, *span)};
}

Expr lane_mask(const LaneSpan& span, int width) {
    // Each condition gets a mask of its own, which can leave the loops that change the others.
    const LaneSpan all = all_lanes(width);
    const auto both = [&](const LaneSpan& a, const Expr& when) {
        return make(Op::And, Bool(width),
                    {lane_mask(a, width), lane_mask({all.first, all.last, when}, width)});
    };
    if (!is_const(span.when) && (span.first != all.first || span.last != all.last))
        return both({span.first, span.last, all.when}, span.when);
    if (const auto parts = separable_parts(span.when))
        return both({all.first, all.last, parts->first}, parts->second);

    const auto limited = [&](const Expr& value) { return max(min(value, width), 0); };
    const Expr count = select(span.when, limited(span.last - span.first + 1), 0);
    return primitive(Primitive::lane_span, Bool(width), {limited(span.first), count}, {0, 1});
}

int widest_lane_bytes(const For& loop) {
    int bytes = 1;
    for_each_node(loop.body, [&](const Expr& e) {
        if (e->type.bytes() > bytes && !is_index(e->type) && uses(e, loop.var->name))
            bytes = e->type.bytes();
    });
    return bytes;
}

bool masks_cheaply(const For& loop, const Machine& machine) {
    bool is_cheap = loop.iterations != Iterations::ordered;
    std::vector<Symbol> own;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        is_cheap &= !stmt.as<Check>() && !stmt.as<Print>() && !stmt.as<Copy>();
        if (const auto* allocate = stmt.as<Allocate>()) own.push_back(allocate->name);
        if (const auto* test = stmt.as<If>(); test && uses(test->condition, loop.var->name)) {
            is_cheap &= !test->otherwise && !test->condition->reads_memory &&
                        lanes_where(test->condition, true, loop.var, loop.width);
        }
        if (const auto* store = stmt.as<Store>()) {
            const bool is_own = std::ranges::count(own, store->target->name) != 0;
            is_cheap &= store->mode <= StoreMode::may_stream &&
                        (is_own ? !uses(store->target[0], loop.var->name)
                                : step_between_lanes(store->target[0], loop.var) == 1);
        }
    });
    for_each_node(loop.body, [&](const Expr& e) {
        if (!is_cheap || e->op != Op::Load || !uses(e[0], loop.var->name)) return;
        const auto plain = without_clamps(e[0], loop.var, loop.width);
        const auto step = plain ? step_between_lanes(plain->index, loop.var) : std::nullopt;
        is_cheap =
            step && std::abs(*step) <= widest_shuffled_stride && machine.has_masks(e->type.bytes());
    });
    return is_cheap;
}

}  // namespace tilewright::core
