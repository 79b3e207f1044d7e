#include "codegen/c/patterns.h"

#include <algorithm>

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// A longer array is not worth a variable for each vector.
constexpr size_t most_register_variables = 64;

void add_parts(const Stmt& stmt, std::vector<Stmt>& parts, bool is_outermost = true) {
    if (const auto* produce = stmt.as<Produce>())
        return add_parts(produce->body, parts, is_outermost);
    const auto* block = stmt.as<Block>();
    const auto allocates = [](const Stmt& part) { return part.as<Allocate>() != nullptr; };
    if (block == nullptr || (!is_outermost && std::ranges::any_of(block->stmts, allocates))) {
        if (stmt) parts.push_back(stmt);
        return;
    }
    const bool is_alone = std::ranges::count_if(block->stmts, &Stmt::operator bool) == 1;
    for (const Stmt& part : block->stmts) add_parts(part, parts, is_outermost && is_alone);
}

bool is_used_in(const Stmt& stmt, Symbol name) {
    bool is_used = false;
    for_each_node(stmt, [&](const Expr& e) { is_used |= e->name == name; });
    return is_used;
}

}  // namespace

std::vector<Stmt> parts_of(const Stmt& stmt) {
    std::vector<Stmt> parts;
    add_parts(stmt, parts);
    return parts;
}

const Store* first_store(const Stmt& stmt) {
    const auto* together = stmt.as<Together>();
    return (together != nullptr ? together->stores.front() : stmt).as<Store>();
}

bool is_plain_store(const Stmt& stmt) {
    return first_store(stmt) != nullptr && first_store(stmt)->mode != StoreMode::atomic;
}

std::map<int64_t, Type> register_places(Symbol array, std::span<const Stmt> users) {
    std::map<int64_t, Type> places;
    bool suits = true;
    const Stmt all = Block{{users.begin(), users.end()}};
    for_each_node(all, [&](const Expr& e) {
        if (e->name != array || e->op == Op::Var) return;
        const auto place = e->op == Op::Load ? as_int(e[0]) : std::nullopt;
        suits &= place && places.try_emplace(*place, e->type).first->second == e->type;
    });
    for_each_stmt(all, [&](const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        const bool needs_address = (loop != nullptr && loop->kind == LoopKind::parallel) ||
                                   stmt.as<Copy>() || stmt.as<Prefetch>() ||
                                   (first_store(stmt) != nullptr && !is_plain_store(stmt));
        suits = suits && !(needs_address && is_used_in(stmt, array));
    });
    const auto overlap = [](const auto& a, const auto& b) {
        return a.first + a.second.lanes() > b.first;
    };
    suits &= std::ranges::adjacent_find(places, overlap) == places.end();
    return suits && places.size() <= most_register_variables ? places : std::map<int64_t, Type>();
}

std::pair<For, int64_t> with_step(const For& loop) {
    const auto* block = loop.body.as<Block>();
    const auto* let =
        block != nullptr && !block->stmts.empty() ? block->stmts[0].as<Let>() : nullptr;
    if (let == nullptr || let->value->type != index_type || let->value->reads_memory)
        return {loop, 1};
    Affine origin = affine(let->value);
    const Affine moving =
        origin.extract([&](const auto& term) { return uses(term.atom, loop.var->name); });
    const Stmt rest = Block{{block->stmts.begin() + 1, block->stmts.end()}};
    if (moving.terms.size() != 1 || moving.terms[0].atom != loop.var ||
        moving.terms[0].factor < 1 || is_used_in(rest, loop.var->name))
        return {loop, 1};
    const int64_t step = moving.terms[0].factor;
    // The steps stop by themselves, so their count need not be rounded.
    Affine steps = affine(loop.max);
    bool is_first = true;
    const Affine rounded = steps.extract([&](const auto& term) {
        return term.factor == 1 && term.atom->op == Op::Div && as_int(term.atom[1]) == step &&
               std::exchange(is_first, false);
    });
    Affine last = steps.scaled(step).add(origin.expr());
    if (!rounded.terms.empty()) last.add(rounded.terms[0].atom[0]);
    return {For{let->var, Affine(origin).add(loop.min, step).expr(), last.expr(), rest}, step};
}

std::vector<For> rectangle_of(const For& loop) {
    std::vector<For> loops{loop};
    for (;;) {
        const std::vector<Stmt> parts = parts_of(loops.back().body);
        const For* inner = parts.size() == 1 ? parts[0].as<For>() : nullptr;
        const auto moves_bounds = [&](const For& outer) {
            return uses(inner->min, outer.var->name) || uses(inner->max, outer.var->name);
        };
        if (inner == nullptr || inner->kind != LoopKind::parallel || inner->min->reads_memory ||
            inner->max->reads_memory || std::ranges::any_of(loops, moves_bounds))
            return loops;
        loops.push_back(*inner);
    }
}

bool is_uneven(const std::vector<For>& loops) {
    std::vector<Symbol> moving;
    moving.reserve(loops.size());
    for (const For& loop : loops) moving.push_back(loop.var->name);
    const auto moves = [&](const Expr& e) {
        return std::ranges::any_of(moving, [&](Symbol name) { return uses(e, name); });
    };
    bool is = false;
    for_each_stmt(loops.back().body, [&](const Stmt& stmt) {
        if (const auto* let = stmt.as<Let>(); let && moves(let->value))
            moving.push_back(let->var->name);
        if (const auto* test = stmt.as<If>()) is |= moves(test->condition);
        if (const auto* loop = stmt.as<For>()) {
            is |= moves(difference(loop->max, loop->min).expr());
            if (moves(loop->min)) moving.push_back(loop->var->name);
        }
    });
    return is;
}

}  // namespace tilewright::core
