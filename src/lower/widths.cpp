#include "lower/widths.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

bool is_rewritable(const Stmt& stmt) {
    const auto* store = stmt.as<Store>();
    return store != nullptr && store->mode != StoreMode::atomic &&
           std::max(store->value->depth, store->target->depth) <= deepest_rewritten;
}

}  // namespace

std::optional<Wide> only_integer(const Expr& e) {
    if (e->type.is_float() || e->range.lo != e->range.hi) return std::nullopt;
    return e->range.lo;
}

Expr splat(Type type, Wide value) {
    const Expr element = int_constant(type.element_of(), value);
    return type.is_vector() ? make(Op::Broadcast, type, {element}) : element;
}

Expr converted(Type type, const Expr& e) {
    const Type target = type.with_lanes(e->type.lanes());
    if (e->type == target) return e;
    if (e->op == Op::Broadcast) return make(Op::Broadcast, target, {cast(type.element_of(), e[0])});
    return make(Op::Cast, target, {e});
}

Expr operate(Op op, const Expr& a, const Expr& b) {
    return make(op, a->type, {a, b});
}

Expr operate(Op op, const Expr& a, Wide b) {
    const bool is_neutral = op == Op::Mul ? b == 1
                                          : b == 0 && (op == Op::Add || op == Op::Sub ||
                                                       op == Op::Shl || op == Op::Shr);
    return is_neutral ? a : operate(op, a, splat(a->type, b));
}

int bits_for(const Range& range) {
    int bits = 8;
    while (bits < 64 && !range_of(holder_of(range, bits)).contains(range)) bits *= 2;
    return bits;
}

Type holder_of(const Range& range, int bits, int lanes) {
    return range_of(Int(bits)).contains(range) ? Int(bits, lanes) : UInt(bits, lanes);
}

bool never_wraps(const Expr& e) {
    const Range operands[] = {e->args.front()->range, e->args.back()->range};
    const auto exact = exact_range(e->op, operands);
    return exact && range_of(e->type).contains(*exact);
}

Expr under_exact_casts(Expr e) {
    while (e->op == Op::Cast && is_integer(e[0]->type) && fits(e[0], e->type)) e = Expr(e[0]);
    return e;
}

Expr under_relabelling(Expr e) {
    while (e->op == Op::Cast && is_integer(e[0]->type) && e[0]->type.bits() == e->type.bits() &&
           fits(e[0], e->type))
        e = Expr(e[0]);
    return e;
}

Expr unclamped(Expr e) {
    while ((e->op == Op::Min || e->op == Op::Max) && (only_integer(e[0]) || only_integer(e[1])))
        e = Expr(e[only_integer(e[1]) ? 0 : 1]);
    return e;
}

Expr with_equal_args(const Expr& e, std::vector<Expr> args) {
    if (e->op == Op::Gather && e->bits != 0 && !e[1]->range.contains(args[1]->range))
        args[1] = e[1];
    return with_args(e, std::move(args));
}

Stmt map_stored(const Stmt& body, const std::function<Expr(const Expr&)>& map) {
    if (is_rewritable(body)) return map_own_exprs(body, map);
    return map_children(body, [&](const Stmt& child) { return map_stored(child, map); });
}

void for_each_stored(const Stmt& body, const std::function<void(const Expr&)>& visit) {
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (is_rewritable(stmt)) for_each_own_expr(stmt, visit);
    });
}

int LaneWidths::operator()(const Expr& e) {
    if (is_free_vector(e) || e->type.is_bool()) return 8;
    const bool may_narrow = (e->op >= Op::Cast && e->op <= Op::Select) || e->op == Op::Shuffle;
    if (!may_narrow || !is_integer_vector(e)) return e->type.bits();
    if (const auto found = known_.find(e); found != known_.end()) return found->second;
    int bits = bits_for(e->range);
    for (const Expr& arg : e->args) bits = std::max(bits, (*this)(arg));
    return known_[e] = std::min(bits, e->type.bits());
}

}  // namespace tilewright::core
