#include "ir/accumulation.h"
#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

/// Bytes would have to be packed and widened again, since most arithmetic needs 16 bits.
constexpr int narrowest_stored_bits = 16;

/// Whether some stage may be read where nothing was stored.
bool has_undefined_stage(const StageGraph& graph) {
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        if (!graph[id].is_output() && graph[id].value->op == Op::Undef) return true;
    }
    return false;
}

/// The stores to each stage that is one integer and never reads itself, producers first.
std::vector<std::vector<Store>> plain_stages(const Stmt& body) {
    std::set<Symbol> stored;
    std::unordered_map<Symbol, size_t> places;
    std::vector<std::vector<Store>> stages;
    for_each_stmt(body, [&](const Stmt& stmt) {
        const auto* realize = stmt.as<Realize>();
        if (realize && realize->types.size() == 1 && is_integer(realize->types.front()))
            stored.insert(realize->stage);
        const auto* store = stmt.as<Store>();
        if (store == nullptr || !stored.contains(store->target->name)) return;
        const size_t place = places.try_emplace(store->target->name, stages.size()).first->second;
        stages.resize(places.size());
        stages[place].push_back(*store);
    });
    const auto is_update = [](const Store& store) {
        return store.mode == StoreMode::atomic || reads_array(store.value, store.target->name);
    };
    std::erase_if(stages,
                  [&](const auto& stores) { return std::ranges::any_of(stores, is_update); });
    return stages;
}

/// The narrower type of each stage that has one. Notes the ranges of the stages in `ranges`.
std::map<Symbol, Type> narrower_types(const Stmt& body, std::map<Symbol, Range>& ranges) {
    Rewriter bounded([&](const Expr& e, std::vector<Expr> args) {
        if (e->op != Op::Call) return with_args(e, std::move(args));
        return ranges.contains(e->name) ? with_range(e, ranges.at(e->name)) : e;
    });
    std::map<Symbol, Type> types;
    for (const std::vector<Store>& stores : plain_stages(body)) {
        const Expr& target = stores.front().target;
        Range range = bounded(stores.front().value)->range;
        for (const Store& store : stores) range = hull(range, bounded(store.value)->range);
        if (range == target->range) continue;
        ranges[target->name] = range;
        const int bits = std::max(bits_for(range), narrowest_stored_bits);
        if (bits < target->type.bits()) types[target->name] = holder_of(range, bits);
    }
    if (types.empty()) return types;
    // Only wide elements can be gathered.
    for_each_node(body, [&](const Expr& e) {
        const auto is_data = [](const Expr& coordinate) { return coordinate->reads_memory; };
        if (e->op == Op::Call && std::ranges::any_of(e->args, is_data)) types.erase(e->name);
    });
    return types;
}

Stmt retyped(const Stmt& stmt, const std::map<Symbol, Type>& types, Rewriter& widen_reads) {
    if (const auto* realize = stmt.as<Realize>(); realize && types.contains(realize->stage)) {
        Realize narrow = *realize;
        narrow.types = {types.at(realize->stage)};
        return map_own_exprs(narrow, std::ref(widen_reads));
    }
    const auto place = [&](const Expr& target) {
        return types.contains(target->name) ? widen_reads(target)[0] : widen_reads(target);
    };
    if (const auto* prefetch = stmt.as<Prefetch>()) return Prefetch{place(prefetch->target)};
    if (const auto* store = stmt.as<Store>()) {
        const Expr target = place(store->target);
        return Store{target, converted(target->type, widen_reads(store->value)), store->mode};
    }
    return map_children(map_own_exprs(stmt, std::ref(widen_reads)),
                        [&](const Stmt& child) { return retyped(child, types, widen_reads); });
}

}  // namespace

Stmt narrow_storage(const Stmt& body, Lowering& lowering) {
    if (has_undefined_stage(lowering.graph)) return body;
    const std::map<Symbol, Type> types = narrower_types(body, lowering.stored_ranges);
    if (types.empty()) return body;
    Rewriter widen_reads([&](const Expr& e, std::vector<Expr> args) {
        if (e->op != Op::Call || !types.contains(e->name)) return with_args(e, std::move(args));
        return converted(e->type, element(types.at(e->name), e->name, 0, std::move(args)));
    });
    return retyped(body, types, widen_reads);
}

}  // namespace tilewright::core
