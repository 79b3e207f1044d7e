#include <bit>

#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// A window that cannot be shown to be this small keeps storage for all that it passes over.
constexpr int64_t largest_ring = 4096;

/// For each stage, the size of each dimension that is a ring.
using Rings = std::unordered_map<Symbol, std::map<int, Expr>>;

/// A ring would wrap in the middle of a vector, so it cannot lie along a vectorised dimension.
void drop_vectorized(const Stmt& body, Rings& rings) {
    for_each_stmt(body, [&](const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        if (loop == nullptr || loop->kind != LoopKind::vector) return;
        for_each_node(loop->body, [&](const Expr& e) {
            const auto found = e->op == Op::Call ? rings.find(e->name) : rings.end();
            if (found == rings.end()) return;
            std::erase_if(found->second,
                          [&](const auto& ring) { return uses(e[ring.first], loop->var->name); });
        });
    });
}

/// A ring that holds the window of each of these, which all write one storage.
void add_ring(const Realize& storage, const std::vector<const Produce*>& produces,
              const Machine& machine, std::map<int, Expr>& rings) {
    if (produces.empty() || !produces.front()->window) return;
    const int d = produces.front()->window->dimension;
    int64_t size = 1;
    for (const Produce* produce : produces) {
        const auto most = largest_extent(produce->box[d].lo, produce->box[d].hi, largest_ring);
        if (!most || !produce->window || produce->window->dimension != d) return;
        size = std::max(size, *most);
    }
    // Any other remainder of an index takes a dozen packets there.
    if (machine.arch == Target::Hexagon) size = std::bit_ceil<uint32_t>(size);
    if (largest_extent(storage.box[d].lo, storage.box[d].hi, size)) return;
    rings.try_emplace(d, index_constant(size));
}

Rings choose_rings(const Stmt& body, const StageMachines& machines) {
    std::unordered_map<Symbol, const Realize*> storage;
    std::unordered_map<Symbol, std::vector<const Produce*>> produces;
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* realize = stmt.as<Realize>()) storage[realize->stage] = realize;
        if (const auto* produce = stmt.as<Produce>()) produces[produce->stage].push_back(produce);
    });
    Rings rings;
    for (const auto& [stage, realize] : storage) {
        std::map<int, Expr> sizes = realize->rings;
        add_ring(*realize, produces[stage], machines.of(stage), sizes);
        if (!sizes.empty()) rings[stage] = std::move(sizes);
    }
    drop_vectorized(body, rings);
    return rings;
}

Stmt shrink(const Stmt& stmt, const Rings& rings) {
    const auto* realize = stmt.as<Realize>();
    if (realize == nullptr || !rings.contains(realize->stage)) {
        return map_children(stmt, [&](const Stmt& child) { return shrink(child, rings); });
    }
    Realize folded = *realize;
    for (const auto& [d, size] : rings.at(realize->stage))
        folded.box[d] = {index_constant(0), size - 1};
    return folded;
}

}  // namespace

Stmt fold_storage(const Stmt& body, Lowering& lowering) {
    const Rings rings = choose_rings(body, StageMachines(body, lowering.options));
    if (rings.empty()) return body;
    Rewriter wrap([&](const Expr& e, std::vector<Expr> args) {
        if (const auto found = e->op == Op::Call ? rings.find(e->name) : rings.end();
            found != rings.end()) {
            for (const auto& [d, size] : found->second) args[d] = args[d] % size;
        }
        return with_args(e, std::move(args));
    });
    return shrink(map_exprs(body, std::ref(wrap)), rings);
}

}  // namespace tilewright::core
