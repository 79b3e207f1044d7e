#include "lower/merge_rows.h"

#include <ranges>

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// Rows of this many elements are transposed well enough as they are.
constexpr int64_t long_row = 16;

/// `value` with `read` in the place of its only read.
Expr with_read(const Expr& value, const Expr& read) {
    return Rewriter([&](const Expr& e, std::vector<Expr> args) {
        return e->op == Op::Call ? read : with_args(e, std::move(args));
    })(value);
}

/// The dimension of `read` that steps as `loop` does, if the loop changes nothing else.
std::optional<int> dimension_of(const For& loop, const Expr& read, const CopyPlan& plan) {
    const auto moves = [&](const Expr& e) { return uses(e, loop.var->name); };
    const auto bounds_move = [&](const For& other) { return moves(other.min) || moves(other.max); };
    const auto place = std::ranges::find_if(read->args, moves);
    if (loop.kind != LoopKind::serial || std::ranges::count_if(read->args, moves) != 1 ||
        moves(*place - loop.var) || std::ranges::any_of(plan.guards, moves) ||
        std::ranges::any_of(plan.outer, bounds_move) || std::ranges::any_of(plan.tile, bounds_move))
        return std::nullopt;
    const Expr unread = with_read(plan.store.value, int_constant(read->type, 0));
    return moves(unread) ? std::nullopt : std::optional<int>(place - read->args.begin());
}

}  // namespace

std::optional<MergedRows> merge_rows(const CopyPlan& plan, Lowering& lowering) {
    const std::vector<Expr> reads = find_all(plan.store.value, Op::Call);
    const auto input = reads.size() == 1 ? lowering.graph.find(reads[0]->name) : std::nullopt;
    if (!input || !lowering.graph[*input].is_input() || !plan.dense_dimension ||
        plan.tile.size() != 1 || uses(plan.dense, plan.tile.front().var->name))
        return std::nullopt;
    const Expr& read = reads.front();

    MergedRows merged{truth(true), plan};
    ExprMap firsts;
    Expr count = index_constant(1);
    std::optional<int> innermost;
    for (const For& loop : std::views::reverse(plan.outer)) {
        const std::optional<int> d = dimension_of(loop, read, plan);
        const std::optional<int64_t> length = as_int(count);
        if (!d || !length || (*length >= long_row && firsts.size() == 1)) break;
        if (d == plan.dense_dimension && innermost) break;
        if (d != plan.dense_dimension) {
            const Expr stride =
                lowering.graph.constrained(input_shape(Op::InputStride, read->name, *d));
            merged.condition = all_of({merged.condition, equal(cast(index_type, stride), *length)});
        }
        if (!innermost) innermost = d;
        firsts[loop.var] = loop.min;
        count = max(loop.max - loop.min + 1, 0) * *length;
        merged.plan.outer.pop_back();
    }
    if (!innermost || (firsts.size() == 1 && innermost == plan.dense_dimension))
        return std::nullopt;

    const Expr along = lowering.fresh_index(read->name.str() + ".row", {0, INT32_MAX});
    std::vector<Expr> place = substitution(firsts)(read)->args;
    merged.plan.dense = place[*plan.dense_dimension] = place[*plan.dense_dimension] + along;
    merged.plan.store.value = with_read(plan.store.value, with_args(read, place));
    firsts[plan.outer.back().var] = plan.outer.back().min + along;
    merged.plan.store.target = substitution(firsts)(plan.store.target);
    merged.plan.outer.push_back({along, index_constant(0), count - 1, {}});
    return merged;
}

}  // namespace tilewright::core
