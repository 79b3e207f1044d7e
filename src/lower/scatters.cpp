#include "lower/scatters.h"

#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "lower/interior.h"

namespace tilewright::core {
namespace {

/// Each step of the scalar loop takes this many lanes.
constexpr int lanes_per_step = 4;

class OperandStager {
public:
    OperandStager(const For& loop, std::set<Symbol> written, NameSupply& names)
        : loop_(loop), written_(std::move(written)), names_(names) {}

    Stmt stage() && {
        const Stmt updates = map_exprs(loop_.body, [this](const Expr& e) { return staged(e); });

        For operands = loop_;
        operands.body = Block{stores_};
        operands.iterations = Iterations::independent;
        if (!stores_.empty()) block_.stmts.emplace_back(std::move(operands));

        const int copies = loop_.width % lanes_per_step == 0 ? lanes_per_step : 1;
        const int steps = loop_.width / copies;
        const Expr step = variable(names_.fresh(loop_.var->name.str()), index_type, {0, steps - 1});
        Block body;
        for (int i = 0; i < copies; ++i)
            body.stmts.push_back(substitute(updates, loop_.var, (step * copies) + i));
        block_.stmts.emplace_back(For{step, index_constant(0), index_constant(steps - 1), body});
        return block_;
    }

private:
    Expr staged(const Expr& e) {
        if (!e->reads_memory || !uses(e, loop_.var->name)) return e;
        if (const auto known = done_.find(e); known != done_.end()) return known->second;
        const bool is_plain_load = e->op == Op::Load && !e[0]->reads_memory;
        const auto is_read = [&](Symbol array) { return reads_array(e, array); };
        if (is_index(e->type) || is_plain_load || std::ranges::any_of(written_, is_read)) {
            std::vector<Expr> args;
            args.reserve(e->args.size());
            for (const Expr& arg : e->args) args.push_back(staged(arg));
            return done_[e] = with_args(e, std::move(args));
        }
        const Symbol name = names_.fresh("operand");
        const Expr held = named(Op::Load, e->type, name, {loop_.var});
        block_.stmts.emplace_back(Allocate{name, e->type, index_constant(loop_.width)});
        stores_.emplace_back(Store{held, e});
        return done_[e] = held;
    }

    const For& loop_;
    std::set<Symbol> written_;
    NameSupply& names_;
    Block block_;
    std::vector<Stmt> stores_;
    ExprMap done_;
};

}  // namespace

Stmt stage_scatter(const For& loop, NameSupply& names) {
    if (loop.iterations != Iterations::ordered || !is_straight_line(loop.body)) return {};
    std::set<Symbol> written;
    bool scatters = true;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        const auto* store = stmt.as<Store>();
        if (store == nullptr) return;
        written.insert(store->target->name);
        scatters &= uses(store->target, loop.var->name);
    });
    return scatters ? OperandStager(loop, std::move(written), names).stage() : Stmt();
}

}  // namespace tilewright::core
