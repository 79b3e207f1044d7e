#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// `stmt` with its unrolled loops as ordinary ones. Short tiles are rare, so they get small code.
Stmt rolled(const Stmt& stmt) {
    Stmt result = map_children(stmt, rolled);
    const auto* loop = result.as<For>();
    if (loop == nullptr || loop->kind != LoopKind::unrolled) return result;
    return as_serial(*loop, loop->body);
}

/// Takes a test that does not depend on a loop out of it, so that both sides are straight code.
Stmt unswitched(For loop) {
    const Stmt body = loop.body;
    const auto* test = body.as<If>();
    if (test == nullptr || loop.kind == LoopKind::parallel || !test->otherwise ||
        uses(test->condition, loop.var->name)) {
        return loop;
    }
    const auto around = [&](const Stmt& side) {
        loop.body = side;
        return unswitched(loop);
    };
    return If{test->condition, around(test->then), around(test->otherwise)};
}

Stmt copies(const For& loop, const Stmt& body) {
    if (const auto* test = body.as<If>();
        test && test->otherwise && !uses(test->condition, loop.var->name)) {
        return If{test->condition, copies(loop, test->then), as_serial(loop, test->otherwise)};
    }
    // A whole loop takes every value that its variable can have, whatever its bounds look like.
    const Range& range = loop.var->range;
    const Expr first =
        range.hi - range.lo + 1 == loop.width ? int_constant(index_type, range.lo) : loop.min;
    Block block;
    for (int i = 0; i < loop.width; ++i)
        block.stmts.push_back(substitute(body, loop.var, first + i));
    return block;
}

Stmt unroll(const Stmt& stmt) {
    Stmt result = map_children(stmt, unroll);
    const auto* loop = result.as<For>();
    if (loop == nullptr) return result;
    if (loop->kind != LoopKind::unrolled) return unswitched(*loop);
    const Expr is_whole = at_most(loop->width - 1, loop->max - loop->min);
    return branch(is_whole, copies(*loop, loop->body), rolled(stmt));
}

}  // namespace

Stmt unroll_loops(const Stmt& body, Lowering& /*lowering*/) {
    return unroll(body);
}

}  // namespace tilewright::core
