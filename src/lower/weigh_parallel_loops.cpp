#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// Operations that take one core some 3 microseconds. Sharing them with a worker that is still
/// spinning costs up to one.
constexpr int least_shared_operations = 1 << 14;
/// Wider vectors are seldom faster in proportion.
constexpr int most_counted_lanes = 16;
/// A deeper bound would cost more to compile than it could save.
constexpr int deepest_bound = 100;

constexpr Type count_type = Float(32);

Expr count_of(int operations) {
    return int_constant(count_type, operations);
}

bool is_parallel(const Stmt& stmt) {
    return stmt.as<For>() != nullptr && stmt.as<For>()->kind == LoopKind::parallel;
}

/// Counts operations in terms of shapes and parameters. A loop's middle iteration stands for all.
class Weigher {
public:
    explicit Weigher(LoopProgram& program) : program_(program) {}

    Expr operations(const Stmt& stmt) {
        if (const auto* loop = stmt.as<For>()) return operations(*loop);
        if (const auto* let = stmt.as<Let>()) define(let->var, let->value);
        if (const auto* produce = stmt.as<Produce>(); produce && produce->window) {
            const Interval& side = produce->box[produce->window->dimension];
            define(produce->window->start, (side.lo + side.hi + 1) / 2);
        }
        ExprSet nodes;
        if (stmt.as<Store>() != nullptr)
            for_each_own_expr(stmt, [&](const Expr& e) { for_each_node(e, nodes, [](auto&) {}); });
        Expr total = count_of(static_cast<int>(nodes.size()));
        for_each_child(stmt, [&](const Stmt& child) { total = plus(total, operations(child)); });
        return total;
    }

private:
    static Expr plus(const Expr& a, const Expr& b) {
        if (a == count_of(0) || b == count_of(0)) return a == count_of(0) ? b : a;
        return shallow(build(Op::Add, count_type, {a, b}));
    }

    /// What is too intricate to count is taken to be much.
    static Expr shallow(const Expr& count) {
        return count->depth > 2 * deepest_bound ? count_of(least_shared_operations) : count;
    }

    Expr operations(const For& loop) {
        define(loop.var, (loop.min + loop.max) / 2);
        const Expr each = operations(loop.body);
        Expr trips = max(resolve_(loop.max - loop.min + 1), 0);
        if (loop.kind == LoopKind::vector) {
            const int lanes = std::min(loop.width, most_counted_lanes);
            trips = (trips + (lanes - 1)) / lanes;
        }
        const Expr count =
            is_closed(trips) ? cast(count_type, trips) : count_of(least_shared_operations);
        Expr total = shallow(build(Op::Mul, count_type, {count, each}));
        if (loop.kind == LoopKind::parallel) note(loop.var->name, total);
        return total;
    }

    void note(Symbol loop, const Expr& total) {
        const Expr is_large = build(Op::Le, Bool(), {count_of(least_shared_operations), total});
        const auto [test, is_new] = program_.thread_tests.try_emplace(loop, is_large);
        if (!is_new) test->second = build(Op::Or, Bool(), {test->second, is_large});
    }

    void define(const Expr& var, const Expr& value) {
        if (value->reads_memory || value->has_effects) return;
        const Expr known = resolve_(value);
        if (known->depth <= deepest_bound) values_[var] = known;
    }

    bool is_closed(const Expr& e) const {
        return !e->reads_memory && std::ranges::all_of(find_all(e, Op::Var), [&](const Expr& var) {
            return std::ranges::count(program_.parameters, var) != 0;
        });
    }

    LoopProgram& program_;
    ExprMap values_;
    Rewriter resolve_{[this](const Expr& e, std::vector<Expr> args) {
        if (const auto known = values_.find(e); known != values_.end()) return known->second;
        return args == e->args ? e : rebuild(e, std::move(args));
    }};
};

}  // namespace

Stmt weigh_parallel_loops(const Stmt& body, Lowering& lowering) {
    bool has_any = false;
    for_each_stmt(body, [&](const Stmt& stmt) { has_any |= is_parallel(stmt); });
    if (has_any && !lowering.options.threads_small_loops)
        Weigher(lowering.program).operations(body);
    return body;
}

}  // namespace tilewright::core
