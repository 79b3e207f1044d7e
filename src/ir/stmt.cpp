#include "ir/stmt.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

template <typename Kind, typename... Any>
constexpr bool is_one_of = (std::is_same_v<std::remove_const_t<Kind>, Any> || ...);

/// The one place that lists each statement's expressions, for reading or replacing.
template <typename Kind, typename Visit>
void expr_fields(Kind& s, Visit visit) {
    if constexpr (is_one_of<Kind, Store, Prefetch>) visit(s.target);
    if constexpr (is_one_of<Kind, Let, Store>) visit(s.value);
    if constexpr (is_one_of<Kind, If, Check>) visit(s.condition);
    if constexpr (is_one_of<Kind, Allocate, Copy>) visit(s.count);
    if constexpr (is_one_of<Kind, For>) {
        visit(s.min);
        visit(s.max);
    }
    if constexpr (is_one_of<Kind, Copy>) {
        visit(s.to);
        visit(s.from);
    }
    if constexpr (is_one_of<Kind, Realize, Produce>) {
        for (auto& side : s.box) {
            visit(side.lo);
            visit(side.hi);
        }
    }
    if constexpr (is_one_of<Kind, Transfer>) {
        for (auto& place : s.places) visit(place);
    }
    if constexpr (is_one_of<Kind, Check, Print, Transfer>) {
        for (auto& value : s.values) visit(value);
    }
}

template <typename Kind, typename Visit>
void stmt_fields(Kind& s, Visit visit) {
    if constexpr (is_one_of<Kind, For, Produce>) visit(s.body);
    if constexpr (is_one_of<Kind, If>) {
        visit(s.then);
        visit(s.otherwise);
    }
    if constexpr (is_one_of<Kind, Block>) {
        for (auto& stmt : s.stmts) visit(stmt);
    }
    if constexpr (is_one_of<Kind, Together>) {
        for (auto& store : s.stores) visit(store);
    }
}

Stmt map_fields(const Stmt& stmt, const std::function<Expr(const Expr&)>& map_expr,
                const std::function<Stmt(const Stmt&)>& map_stmt) {
    if (!stmt) return stmt;
    const auto rebuilt = [&](auto copy) -> Stmt {
        if (map_expr) expr_fields(copy, [&](Expr& e) { e = map_expr(e); });
        stmt_fields(copy, [&](Stmt& child) {
            if (child) child = map_stmt(child);
        });
        if constexpr (is_one_of<decltype(copy), If>) {
            return branch(copy.condition, copy.then, copy.otherwise);
        } else {
            return copy;
        }
    };
    return std::visit(rebuilt, (*stmt).kind);
}

}  // namespace

Stmt branch(const Expr& condition, const Stmt& then, const Stmt& otherwise) {
    if (is_const(condition)) return condition->bits != 0 ? then : otherwise;
    return If{condition, then, otherwise};
}

For as_serial(For loop, const Stmt& body) {
    loop.body = body;
    loop.kind = LoopKind::serial;
    loop.width = 1;
    return loop;
}

Stmt map_children(const Stmt& stmt, const std::function<Stmt(const Stmt&)>& map) {
    return map_fields(stmt, {}, map);
}

Stmt map_exprs(const Stmt& stmt, const std::function<Expr(const Expr&)>& map) {
    return map_fields(stmt, map, [&](const Stmt& child) { return map_exprs(child, map); });
}

Stmt map_own_exprs(const Stmt& stmt, const std::function<Expr(const Expr&)>& map) {
    return map_fields(stmt, map, std::identity());
}

Stmt substitute(const Stmt& stmt, const Expr& var, const Expr& value) {
    Rewriter replace = substitution({{var, value}});
    return map_exprs(stmt, std::ref(replace));
}

void for_each_child(const Stmt& stmt, const std::function<void(const Stmt&)>& visit) {
    if (!stmt) return;
    const auto visit_present = [&](const Stmt& child) {
        if (child) visit(child);
    };
    std::visit([&](const auto& kind) { stmt_fields(kind, visit_present); }, (*stmt).kind);
}

void for_each_stmt(const Stmt& stmt, const std::function<void(const Stmt&)>& visit) {
    if (!stmt) return;
    visit(stmt);
    for_each_child(stmt, [&](const Stmt& child) { for_each_stmt(child, visit); });
}

void for_each_own_expr(const Stmt& stmt, const std::function<void(const Expr&)>& visit) {
    if (stmt)
        std::visit([&](const auto& kind) { expr_fields(kind, std::ref(visit)); }, (*stmt).kind);
}

void for_each_node(const Stmt& stmt, const std::function<void(const Expr&)>& visit) {
    ExprSet seen;
    for_each_stmt(stmt, [&](const Stmt& part) {
        for_each_own_expr(part, [&](const Expr& e) { for_each_node(e, seen, visit); });
    });
}

}  // namespace tilewright::core
