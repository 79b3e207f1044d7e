#include <ranges>

#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// The first state of an iteration, and then each step that goes on from the one before.
using LevelChain = std::vector<Symbol>;

class LevelSharer {
public:
    LevelSharer(int last, Lowering& lowering)
        : lowering_(lowering),
          graph_(lowering.graph),
          chain_{graph_[last].name()},
          storage_(lowering.names.fresh(chain_.front().str())) {
        while (const auto& feedback = graph_[graph_.id(chain_.front())].stage->feedback)
            chain_.insert(chain_.begin(), feedback->state);
    }

    Stmt share(Stmt body) {
        lowering_.time_levels.insert(storage_);
        std::map<Symbol, Expr> results{{chain_.front(), index_constant(0)}};
        for (size_t i = 1; i < chain_.size(); ++i) {
            const Expr& counter = lowering_.step_counters.at(graph_.id(chain_[i]));
            const Expr first = results.at(chain_[i - 1]);
            body = in_loop(body, counter, [&](For loop) {
                const Expr level = lowering_.fresh_index(chain_[i].str() + ".level", {0, 1});
                loop.body =
                    Block{{Let{level, (first + counter) % 2},
                           at_levels(loop.body, {{chain_[i - 1], level}, {chain_[i], 1 - level}})}};
                results[chain_[i]] = (first + loop.max + 1) % 2;
                return loop;
            });
        }
        for_each_stmt(body, [&](const Stmt& stmt) {
            if (const Realize* own = storage_in_chain(stmt)) realizes_[own->stage] = *own;
        });
        return with_one_storage(at_levels(body, results));
    }

private:
    static Stmt in_loop(const Stmt& stmt, const Expr& counter,
                        const std::function<For(const For&)>& rewrite) {
        const auto* loop = stmt.as<For>();
        if (loop != nullptr && loop->var == counter) return rewrite(*loop);
        if (stmt.as<Produce>() != nullptr) return stmt;
        return map_children(stmt,
                            [&](const Stmt& child) { return in_loop(child, counter, rewrite); });
    }

    Stmt at_levels(const Stmt& stmt, const std::map<Symbol, Expr>& levels) const {
        Rewriter place([&](const Expr& e, std::vector<Expr> args) {
            if (e->op != Op::Call || !levels.contains(e->name))
                return with_args(e, std::move(args));
            args.push_back(levels.at(e->name));
            return element(e->type, storage_, static_cast<int>(e->bits), std::move(args));
        });
        return map_exprs(stmt, std::ref(place));
    }

    const Realize* storage_in_chain(const Stmt& stmt) const {
        const auto* realize = stmt.as<Realize>();
        return realize && std::ranges::count(chain_, realize->stage) != 0 ? realize : nullptr;
    }

    /// It has the layout of the user's step. An update may touch more than the box.
    Realize both_levels() const {
        Realize both = realizes_.at(chain_.back());
        for (const Realize& other : std::views::values(realizes_)) {
            for (size_t d = 0; d < both.box.size(); ++d)
                both.box[d] = hull(both.box[d], other.box[d]);
            both.may_be_empty |= other.may_be_empty;
        }
        both.stage = storage_;
        both.order.push_back(static_cast<int>(both.box.size()));
        both.box.push_back({index_constant(0), index_constant(1)});
        return both;
    }

    Stmt with_one_storage(const Stmt& stmt) const {
        if (const Realize* own = storage_in_chain(stmt))
            return own->stage == chain_.back() ? Stmt(both_levels()) : Stmt();
        if (stmt.as<Produce>() != nullptr) return stmt;
        return map_children(stmt, [this](const Stmt& child) { return with_one_storage(child); });
    }

    Lowering& lowering_;
    const StageGraph& graph_;
    LevelChain chain_;
    Symbol storage_;
    std::map<Symbol, Realize> realizes_;
};

}  // namespace

Stmt alternate_levels(const Stmt& body, Lowering& lowering) {
    Stmt result = body;
    for (const int step : std::views::keys(lowering.step_counters)) {
        if (!lowering.graph[step].stage->is_state)
            result = LevelSharer(step, lowering).share(result);
    }
    return result;
}

}  // namespace tilewright::core
