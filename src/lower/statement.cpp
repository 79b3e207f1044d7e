#include "lower/statement.h"

#include "ir/guards.h"
#include "ir/simplify.h"
#include "lower/lookahead.h"
#include "lower/padding.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Each read of an inlined reduction is a loop nest of its own. Past these, LLVM takes minutes.
constexpr int max_reductions = 2000;
constexpr int max_nested_reductions = 32;

/// An output keeps its contents where its value is undefined.
Expr or_else_kept(const Expr& value, const Expr& target) {
    if (value->op == Op::Undef) return target;
    if (value->op != Op::Select || value[2]->op != Op::Undef) return value;
    return with_args(value, {value[0], value[1], target});
}

class StatementBuilder {
public:
    StatementBuilder(const Host& host, const StorageNames& storage, Expr lane, Lowering& lowering)
        : host_(host),
          node_(lowering.graph[host.stage]),
          storage_(storage),
          lane_(std::move(lane)),
          lowering_(lowering),
          inline_(lowering.graph, storage, host.stage) {}

    Stmt build(const Statement& statement, const Definition& definition) {
        const std::vector<Expr> point = host_.domain.point();
        Rewriter here = at_point(definition, point);
        std::vector<Expr> coordinates;
        coordinates.reserve(definition.coordinates.size());
        for (const Expr& coordinate : definition.coordinates)
            coordinates.push_back(here(coordinate));
        std::vector<Expr> targets;
        for (const Type type : node_.stage->types()) {
            targets.push_back(
                element(type, node_.name(), static_cast<int>(targets.size()), coordinates));
        }
        const bool streams = statement.streams && lowering_.options.allow_streaming;
        const StoreMode mode = statement.is_atomic ? StoreMode::atomic
                               : streams           ? StoreMode::may_stream
                                                   : StoreMode::cached;
        Block block{prefetches(statement, node_.definition(host_.definition), point)};
        block.stmts.push_back(assign(definition, here, targets, mode));

        std::vector<Expr> guards = host_.domain.guards();
        for (const Expr& guard : definition.guards) guards.push_back(here(guard));
        return guarded(guards, block.stmts.size() == 1 ? block.stmts.front() : block);
    }

private:
    /// The statements that come before some stores, and the reductions that they have computed.
    struct Prelude {
        std::vector<Stmt> stmts;
        std::unordered_map<Expr, std::vector<Expr>> accumulators;
    };

    std::vector<Stmt> prefetches(const Statement& statement, const Definition& definition,
                                 const std::vector<Expr>& point) {
        std::vector<Stmt> stmts;
        for (const Statement::Lookahead& ahead : statement.prefetches) {
            const auto [axis, step] = host_.domain.step(ahead.axis);
            std::vector<Expr> later = point;
            later[axis] = later[axis] + (step * ahead.distance);
            Rewriter there = at_point(definition, later);
            for (const Expr& value : components(definition.value)) {
                for (const Expr& read :
                     leading_reads(inline_(there(value)), storage_[ahead.array])) {
                    stmts.emplace_back(Prefetch{read});
                }
            }
        }
        return stmts;
    }

    Stmt assign(const Definition& definition, Rewriter& here, const std::vector<Expr>& targets,
                StoreMode mode) {
        Prelude first;
        const Expr filter =
            definition.filter ? evaluate(here(definition.filter), first) : truth(true);
        Prelude rest{{}, first.accumulators};
        const std::vector<Expr> values = components(definition.value);
        std::vector<Stmt> stores;
        for (size_t i = 0; i < targets.size(); ++i) {
            const Expr value = or_else_kept(here(values[i]), targets[i]);
            if (value == targets[i] && !value->has_effects) continue;
            stores.emplace_back(Store{evaluate(targets[i], rest), evaluate(value, rest), mode});
        }
        if (stores.empty() && !filter->has_effects) return {};
        // Lanes differ, so a vector writes the old value back where the filter fails.
        const bool selects = mode != StoreMode::atomic && (lane_ || rest.stmts.empty()) &&
                             !has_effects(Block{stores}) && !has_effects(Block{rest.stmts});
        for (Stmt& stmt : stores) {
            const Store store = *stmt.as<Store>();
            if (selects)
                stmt = Store{store.target, select(filter, store.value, store.target), mode};
        }
        const bool is_update = host_.definition > 0 || nesting_ > 0;
        if (stores.size() > 1 && is_update) stores = {Together{std::move(stores)}};
        rest.stmts.insert(rest.stmts.end(), stores.begin(), stores.end());
        const Stmt body =
            rest.stmts.size() == 1 ? rest.stmts.front() : Block{std::move(rest.stmts)};
        first.stmts.push_back(selects ? body : branch(filter, body));
        return first.stmts.size() == 1 ? first.stmts.front() : Block{std::move(first.stmts)};
    }

    /// `e` in terms of storage alone.
    Expr evaluate(const Expr& e, Prelude& prelude) {
        Rewriter accumulate([&](const Expr& part, std::vector<Expr> args) {
            const GraphNode* stage = inline_.reduction(part);
            if (stage == nullptr) return args == part->args ? part : rebuild(part, std::move(args));
            const Expr key = element(stage->array->type, part->name, 0, args);
            if (!prelude.accumulators.contains(key))
                prelude.accumulators[key] = reduce(*stage, args, prelude);
            return prelude.accumulators[key][part->bits];
        });
        return accumulate(inline_(e));
    }

    /// Computes one element of an inlined stage into accumulators, and gives reads of those.
    std::vector<Expr> reduce(const GraphNode& stage, const std::vector<Expr>& coordinates,
                             Prelude& prelude) {
        if (++reductions_ > max_reductions || ++nesting_ > max_nested_reductions) {
            fail(node_.where,
                 "inlining into `{}` takes more than {} reductions, or nests more than {}\n"
                 "  store some of the stages that it reads, such as with {}.compute_root()",
                 node_.name(), max_reductions, max_nested_reductions, stage.name());
        }
        std::vector<Expr> accumulators;
        for (const Expr& initial : initial_value(stage, coordinates)) {
            const Expr value = evaluate(initial, prelude);
            const Symbol name = lowering_.names.fresh(stage.name().str());
            accumulators.push_back(named(Op::Load, value->type, name, {index_constant(0)}));
            prelude.stmts.insert(prelude.stmts.end(),
                                 {Allocate{name, value->type, index_constant(1)},
                                  Store{accumulators.back(), value}});
        }
        for (const Definition& update : stage.updates) {
            prelude.stmts.push_back(update_loops(stage, update, coordinates, accumulators));
        }
        --nesting_;
        return accumulators;
    }

    Stmt update_loops(const GraphNode& stage, const Definition& update,
                      const std::vector<Expr>& coordinates, const std::vector<Expr>& accumulators) {
        std::vector<Expr> point;
        for (const Expr& axis : std::span(update.axes).first(update.reduction.size())) {
            point.push_back(
                lowering_.fresh_index(fmt::format("{}.{}", stage.name(), axis->name), axis->range));
        }
        point.insert(point.end(), coordinates.begin(), coordinates.end());
        Rewriter here = at_point(update, point, stage.name(), accumulators);
        std::vector<Expr> guards;
        guards.reserve(update.guards.size());
        for (const Expr& guard : update.guards) guards.push_back(here(guard));
        Stmt body = guarded(guards, assign(update, here, accumulators, StoreMode::cached));
        for (size_t i = 0; i < update.reduction.size(); ++i) {
            const Interval& side = update.reduction[i];
            body = with_guards_absorbed(For{point[i], side.lo, side.hi, body}, lane_);
        }
        return body;
    }

    const Host& host_;
    const GraphNode& node_;
    const StorageNames& storage_;
    Expr lane_;
    Lowering& lowering_;
    Inliner inline_;
    int reductions_ = 0;
    int nesting_ = 0;
};

}  // namespace

Stmt build_statement(const Statement& statement, const Host& host, const StorageNames& storage,
                     const Expr& lane, Staging& staging, Lowering& lowering) {
    return StatementBuilder(host, storage, lane, lowering)
        .build(statement, pad_definition(host, storage, staging, lowering));
}

}  // namespace tilewright::core
