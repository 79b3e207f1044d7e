#include "ir/guards.h"

#include <ranges>

#include "ir/simplify.h"
#include "ir/solve.h"

namespace tilewright::core {

Stmt guarded(const std::vector<Expr>& guards, Stmt body) {
    for (const Expr& guard : std::views::reverse(guards)) body = branch(at_most(guard, 0), body);
    return body;
}

Stmt with_guards_absorbed(For loop, const Expr& lane, bool keeps_bounds) {
    std::vector<Expr> outside;
    std::vector<Expr> inside;
    for (const If* test = loop.body.as<If>(); test != nullptr; test = loop.body.as<If>()) {
        const Expr guard = excess_of(test->condition);
        if (!guard || test->otherwise || guard->reads_memory) break;
        loop.body = Stmt(test->then);
        if (!uses(guard, loop.var->name)) {
            outside.push_back(guard);
            continue;
        }
        const auto solved = keeps_bounds || (lane && uses(guard, lane->name))
                                ? std::nullopt
                                : solve_exactly(guard, loop.var);
        if (!solved) inside.push_back(guard);
        if (solved && solved->is_upper) loop.max = min(loop.max, solved->limit);
        if (solved && !solved->is_upper) loop.min = max(loop.min, solved->limit);
    }
    loop.body = guarded(inside, loop.body);
    return loop.body ? guarded(outside, loop) : Stmt();
}

}  // namespace tilewright::core
