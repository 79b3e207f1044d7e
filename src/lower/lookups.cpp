#include "lower/lookups.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

void find_keys(const Expr& e, Symbol lane, ExprSet& keys) {
    if (!e->reads_memory || !uses(e, lane)) return;
    if (is_key(e)) {
        keys.insert(e);
        return;
    }
    for (const Expr& arg : e->args) find_keys(arg, lane, keys);
}

/// `index` with `key` at `value`. Other keys stay as they are, even if they were found from it.
Expr with_key(const Expr& index, const Expr& key, Wide value) {
    if (index == key) return int_constant(index_type, value);
    if (!index->reads_memory || is_key(index)) return index;
    std::vector<Expr> args;
    for (const Expr& arg : index->args) args.push_back(with_key(arg, key, value));
    return rebuild(index, std::move(args));
}

/// Whether the range of `e` rests on that of a loop's variable, which later passes may widen.
bool rests_on_loops(const Expr& e, ExprSet& seen) {
    if (e->op == Op::Load || e->type.is_float() || !seen.insert(e).second) return false;
    if (e->op == Op::Var) return is_index(e->type);
    return std::ranges::any_of(e->args, [&](const Expr& arg) { return rests_on_loops(arg, seen); });
}

}  // namespace

Expr as_key(const Expr& coordinate, const Range& stored) {
    const Affine form = affine(coordinate);
    const auto is_data = [](const Affine::Term& term) { return term.atom->reads_memory; };
    if (!std::ranges::all_of(form.terms, is_data)) return {};
    ExprSet seen;
    if (form.terms.size() == 1 && is_key(form.terms.front().atom) &&
        stored.contains(coordinate->range) && !rests_on_loops(coordinate, seen))
        return coordinate;
    // This changes no coordinate that is really read, and lets the range show.
    const Type u32 = UInt(32);
    const Expr position =
        build(Op::Sub, u32, {cast(u32, coordinate), int_constant(u32, stored.lo)});
    const Expr key = build(Op::Min, u32, {position, int_constant(u32, stored.hi - stored.lo)});
    return cast(index_type, key) + static_cast<int64_t>(stored.lo);
}

bool is_key(const Expr& e) {
    return e->op == Op::Cast && is_index(e->type) && e->reads_memory;
}

Expr choice_of_rows(const Expr& lookup, const Expr& lane, int lanes,
                    const std::function<bool(const Expr& load)>& is_regular) {
    ExprSet keys;
    find_keys(lookup[0], lane->name, keys);
    if (keys.size() != 1) return {};
    const Expr& key = *keys.begin();
    if (key->range.hi - key->range.lo >= lanes || key[0]->type.is_float()) return {};
    Expr chosen;
    for (Wide value = key->range.lo; value <= key->range.hi; ++value) {
        const Expr row =
            named(Op::Load, lookup->type, lookup->name, {with_key(lookup[0], key, value)});
        if (!is_regular(row)) return {};
        const Expr is_it = build(Op::Eq, Bool(), {key[0], int_constant(key[0]->type, value)});
        chosen = chosen ? build(Op::Select, row->type, {is_it, row, chosen}) : row;
    }
    return chosen;
}

}  // namespace tilewright::core
