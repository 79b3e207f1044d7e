#include "lower/skewing.h"

#include "affine/region.h"
#include "ir/simplify.h"
#include "polyhedral/integer_set.h"

namespace tilewright::core {
namespace {

/// Makes a region of plain loops. What they do not change becomes its parameters.
class RegionMaker {
public:
    explicit RegionMaker(Lowering& lowering) : lowering_(lowering) {}

    /// It means nothing if there is an `obstacle`.
    Stmt region_of(const Stmt& stmt) {
        if (const auto* loop = stmt.as<For>()) {
            if (loop->kind != LoopKind::serial) obstacle = "its loops have other directives";
            For plain{loop->var, affine_part(loop->min), affine_part(loop->max), {}};
            iterators_.push_back(loop->var->name);
            plain.body = region_of(loop->body);
            return plain;
        }
        if (const auto* test = stmt.as<If>(); test != nullptr && !test->otherwise)
            return If{affine_part(test->condition), region_of(test->then)};
        if (const auto* store = stmt.as<Store>()) return plain_store(*store);
        obstacle = stmt.as<Together>() != nullptr ? "it is a tuple"
                                                  : "its loops hold more than one assignment";
        return {};
    }

    const char* obstacle = nullptr;
    Block parameters;

private:
    Stmt plain_store(const Store& store) {
        if (store.value->has_effects || store.target->has_effects)
            obstacle = "it prints or requires";
        Rewriter own([&](const Expr& e, std::vector<Expr> args) {
            if (e->op == Op::Call && e->name == store.target->name) {
                for (Expr& coordinate : args) coordinate = affine_part(coordinate);
            }
            return with_args(e, std::move(args));
        });
        return Store{own(store.target), own(store.value)};
    }

    Expr affine_part(const Expr& e) {
        const Expr result = with_parameters(e);
        if (!is_quasi_affine(result)) obstacle = "its domain or its own coordinates are not affine";
        return result;
    }

    Expr with_parameters(const Expr& e) {
        if (is_const(e) || e->op == Op::Var || e->reads_memory) return e;
        if (const auto known = named_.find(e); known != named_.end()) return known->second;
        const bool moves = std::ranges::any_of(iterators_, [&](Symbol i) { return uses(e, i); });
        if (moves || is_quasi_affine(e) || !is_index(e->type)) {
            std::vector<Expr> args = e->args;
            for (Expr& arg : args) arg = with_parameters(arg);
            return named_[e] = with_args(e, std::move(args));
        }
        const Expr parameter = lowering_.fresh_index("size", e->range);
        parameters.stmts.emplace_back(Let{parameter, e});
        return named_[e] = parameter;
    }

    Lowering& lowering_;
    std::vector<Symbol> iterators_;
    ExprMap named_;
};

}  // namespace

Stmt skew_loops(const Stmt& loops, const std::string& definition, bool may_thread,
                Lowering& lowering) {
    if (!loops) return loops;
    const auto note = [&](std::string text) {
        lowering.note({definition, {}, std::move(text), {}, {}, true});
    };
    RegionMaker maker(lowering);
    const AffineRegion region{{}, {}, maker.region_of(loops)};
    if (maker.obstacle != nullptr) {
        note(fmt::format("It is not skewed, since {}.", maker.obstacle));
        return loops;
    }
    // The algorithm's floats have been rewritten already, and must now keep their bits.
    RegionOptions options{lowering.options.machine, true};
    if (!may_thread) options.machine.cores = 1;
    const ScheduledRegion scheduled = schedule_region(region, options, lowering.names);
    note(fmt::to_string(fmt::join(scheduled.decisions, " ")));
    if (!scheduled.body) return loops;
    // The middle iteration, by which other loops are weighed, says nothing of a skewed one.
    for (const auto& [loop, unused] : scheduled.thread_tests)
        lowering.program.thread_tests[loop] = truth(true);
    maker.parameters.stmts.push_back(
        substitute(scheduled.body, thread_count_variable(), index_constant(options.machine.cores)));
    return std::move(maker.parameters);
}

}  // namespace tilewright::core
