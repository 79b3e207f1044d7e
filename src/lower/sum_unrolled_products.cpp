#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

bool is_byte_product(const Expr& e) {
    const auto is_byte = [](const Expr& factor) {
        return factor->reads_memory && bits_for(factor->range) == 8;
    };
    return e->op == Op::Mul && is_integer(e->type) && e->type.bits() == 32 &&
           std::ranges::all_of(e->args, is_byte);
}

/// `stmt`, adding at once the terms of all the steps of a whole `loop`. Nothing unless it is a nest
/// that the steps share, around one sum of products of bytes.
Stmt with_all_steps(const Stmt& stmt, const For& loop) {
    const auto steps = [&](const Expr& e) { return uses(e, loop.var->name); };
    if (const auto* store = stmt.as<Store>()) {
        const auto step = as_accumulation(store->target, store->value);
        if (!step || step->op != Op::Add || !is_byte_product(step->term) || steps(store->target) ||
            reads_array(store->target[0], store->target->name))
            return {};
        Expr total;
        for (int i = 0; i < loop.width; ++i) {
            const Expr term = substitution({{loop.var, first_of_whole(loop) + i}})(step->term);
            total = total ? operate(Op::Add, total, term) : term;
        }
        return Store{store->target, operate(Op::Add, store->target, total), store->mode};
    }
    const auto* inner = stmt.as<For>();
    const auto* test = stmt.as<If>();
    bool is_shared = (inner && inner->kind >= LoopKind::vector) || (test && !test->otherwise);
    for_each_own_expr(stmt, [&](const Expr& e) { is_shared &= !steps(e) && !e->reads_memory; });
    const Stmt body = is_shared ? with_all_steps(inner ? inner->body : test->then, loop) : Stmt();
    if (!body) return {};
    if (test != nullptr) return If{test->condition, body};
    For around = *inner;
    around.body = body;
    return around;
}

}  // namespace

Stmt sum_unrolled_products(const Stmt& body, Lowering& lowering) {
    const auto* loop = body.as<For>();
    if (loop != nullptr && loop->kind == LoopKind::unrolled && loop->width % dot_length == 0 &&
        loop->width <= deepest_rewritten / 2) {
        if (const Stmt summed = with_all_steps(loop->body, *loop)) {
            return branch(at_most(loop->width - 1, loop->max - loop->min), summed,
                          as_serial(*loop, loop->body));
        }
    }
    return map_children(body,
                        [&](const Stmt& child) { return sum_unrolled_products(child, lowering); });
}

}  // namespace tilewright::core
