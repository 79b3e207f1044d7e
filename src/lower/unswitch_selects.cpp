#include <ranges>

#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// A loop gets at most this many more copies.
constexpr int most_extra_copies = 5;
/// Each is tried on the whole body, so only the outermost few are.
constexpr size_t most_conditions = 8;
/// A test must save this many operations on average, and this share of them all.
constexpr double least_saving = 3;
constexpr double least_saved_share = 0.25;

/// The loop over lanes, if it is straight code and all that `loop` runs.
const For* lanes_within(const For& loop) {
    const auto* block = loop.body.as<Block>();
    const bool has_let = block && block->stmts.size() == 2 && block->stmts.front().as<Let>();
    const auto* lanes = (has_let ? block->stmts.back() : loop.body).as<For>();
    const bool suits = loop.kind == LoopKind::serial && lanes && lanes->kind == LoopKind::vector &&
                       is_straight_line(lanes->body);
    return suits ? lanes : nullptr;
}

int vector_operations(const For& loop) {
    const For& lanes = *lanes_within(loop);
    int count = 0;
    for_each_node(lanes.body, [&](const Expr& e) {
        if (!is_index(e->type) && (e->names & lanes.var->names) != 0) ++count;
    });
    return count;
}

/// The conditions of selects that nothing in `loop` changes, outermost first.
std::vector<Expr> fixed_conditions(const For& loop) {
    std::vector<Symbol> changing;
    for_each_stmt(loop, [&](const Stmt& stmt) {
        if (const auto* inner = stmt.as<For>()) changing.push_back(inner->var->name);
        if (const auto* let = stmt.as<Let>()) changing.push_back(let->var->name);
    });
    const For& lanes = *lanes_within(loop);
    std::vector<Expr> all;
    for_each_node(lanes.body, [&](const Expr& e) {
        if (e->op == Op::Select && !e[0]->reads_memory && (e->names & lanes.var->names) != 0)
            all.push_back(e[0]);
    });
    std::vector<Expr> fixed;
    for (const Expr& condition : std::views::reverse(all)) {
        if (fixed.size() == most_conditions) break;
        if (std::ranges::count(fixed, condition) == 0 &&
            std::ranges::none_of(changing, [&](Symbol var) { return uses(condition, var); }))
            fixed.push_back(condition);
    }
    return fixed;
}

For assuming(For loop, const Expr& condition, bool holds) {
    Rewriter decide([&](const Expr& e, std::vector<Expr> args) {
        if (e == condition) return truth(holds);
        return args == e->args ? e : rebuild(e, std::move(args));
    });
    loop.body = map_exprs(loop.body, std::ref(decide));
    return loop;
}

Stmt with_tests_outside(const For& loop, int& copies_left) {
    const std::vector<Expr> conditions = fixed_conditions(loop);
    if (conditions.empty() || copies_left == 0) return loop;
    const int whole = vector_operations(loop);
    for (const Expr& condition : conditions) {
        const For then = assuming(loop, condition, true);
        const For otherwise = assuming(loop, condition, false);
        const double mean = (vector_operations(then) + vector_operations(otherwise)) / 2.0;
        if (whole - mean < std::max(least_saving, least_saved_share * whole)) continue;
        --copies_left;
        return If{condition, with_tests_outside(then, copies_left),
                  with_tests_outside(otherwise, copies_left)};
    }
    return loop;
}

}  // namespace

Stmt unswitch_selects(const Stmt& body, Lowering& lowering) {
    if (const auto* loop = body.as<For>(); loop && lanes_within(*loop)) {
        int copies_left = most_extra_copies;
        return with_tests_outside(*loop, copies_left);
    }
    return map_children(body, [&](const Stmt& child) { return unswitch_selects(child, lowering); });
}

}  // namespace tilewright::core
