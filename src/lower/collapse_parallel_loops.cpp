#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// The parallel loop that is all that `stmt` does, or null. Adds the lets on the way there.
const For* only_parallel_loop(const Stmt& stmt, std::vector<Stmt>& lets) {
    if (const auto* loop = stmt.as<For>()) return loop->kind == LoopKind::parallel ? loop : nullptr;
    const auto* block = stmt.as<Block>();
    if (block == nullptr) return nullptr;
    Stmt last;
    for (const Stmt& part : block->stmts) {
        if (!part) continue;
        if (last) return nullptr;
        // A let is evaluated again in each task, so it must not read what another may write.
        const auto* let = part.as<Let>();
        if (let != nullptr && !let->value->reads_memory) {
            lets.push_back(part);
        } else {
            last = part;
        }
    }
    return only_parallel_loop(last, lets);
}

Stmt collapsed(const For& outer, Lowering& lowering) {
    std::vector<Stmt> lets;
    const For* inner = only_parallel_loop(outer.body, lets);
    if (inner == nullptr || inner->min->reads_memory) return {};
    const Expr width = inner->max - inner->min + 1;
    const auto defines_width = [&](const Stmt& let) {
        return uses(width, let.as<Let>()->var->name);
    };
    if (width->reads_memory || uses(width, outer.var->name) ||
        std::ranges::any_of(lets, defines_width))
        return {};

    const Expr task = lowering.fresh_index(outer.var->name.str() + ".task", {0, INT64_MAX});
    Block body{{Let{outer.var, outer.min + (task / width)}}};
    body.stmts.insert(body.stmts.end(), lets.begin(), lets.end());
    body.stmts.emplace_back(Let{inner->var, inner->min + (task % width)});
    body.stmts.push_back(inner->body);
    std::map<Symbol, Expr>& tests = lowering.program.thread_tests;
    if (const auto test = tests.find(outer.var->name); test != tests.end())
        tests.emplace(task->name, test->second);
    const Expr count = max(outer.max - outer.min + 1, 0) * max(width, 0);
    return For{task, index_constant(0), count - 1, std::move(body), LoopKind::parallel};
}

}  // namespace

Stmt collapse_parallel_loops(const Stmt& body, Lowering& lowering) {
    Stmt result = map_children(
        body, [&](const Stmt& child) { return collapse_parallel_loops(child, lowering); });
    const auto* loop = result.as<For>();
    if (loop == nullptr || loop->kind != LoopKind::parallel) return result;
    const Stmt one = collapsed(*loop, lowering);
    return one ? one : result;
}

}  // namespace tilewright::core
