#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/lookahead.h"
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
    const Expr first = first_of_whole(loop);
    Block block;
    for (int i = 0; i < loop.width; ++i)
        block.stmts.push_back(substitute(body, loop.var, first + i));
    return block;
}

/// `loop`, testing whether a lone vector directly within it is whole, if the loop does not change
/// that. The test can then move outwards, and a tile's accumulators can stay in registers.
For with_lanes_tested(For loop) {
    const Stmt body = loop.body;
    const auto* lanes = body.as<For>();
    if (lanes == nullptr || lanes->kind != LoopKind::vector ||
        !largest_extent(lanes->min, lanes->max, lanes->width))
        return loop;
    const Expr is_whole = at_most(lanes->width - 1, lanes->max - lanes->min);
    if (is_const(is_whole) || uses(is_whole, loop.var->name)) return loop;
    For whole = *lanes;
    whole.min = first_of_whole(whole);
    whole.max = whole.min + (whole.width - 1);
    For partial = *lanes;
    partial.max = min(partial.max, partial.min + (partial.width - 2));
    partial.body = without_prefetches(partial.body);
    loop.body = If{is_whole, whole, partial};
    return loop;
}

Stmt unroll(const Stmt& stmt) {
    Stmt result = map_children(stmt, unroll);
    if (result.as<For>() == nullptr) return result;
    const For loop = with_lanes_tested(*result.as<For>());
    if (loop.kind == LoopKind::serial && loop.min == loop.max)
        return substitute(loop.body, loop.var, loop.min);
    if (loop.kind != LoopKind::unrolled) return unswitched(loop);
    const Expr is_whole = at_most(loop.width - 1, loop.max - loop.min);
    return branch(is_whole, copies(loop, loop.body), rolled(stmt));
}

}  // namespace

Stmt unroll_loops(const Stmt& body, Lowering& /*lowering*/) {
    return unroll(body);
}

}  // namespace tilewright::core
