#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// A window that cannot be shown to be this small keeps storage for all that it passes over.
constexpr int64_t largest_ring = 4096;

struct Ring {
    int dimension = 0;
    int64_t size = 1;
};

using Rings = std::unordered_map<Symbol, Ring>;

/// A ring would wrap in the middle of a vector, so it cannot lie along a vectorised dimension.
void drop_vectorized(const Stmt& body, Rings& rings) {
    for_each_stmt(body, [&](const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        if (loop == nullptr || loop->kind != LoopKind::vector) return;
        for_each_node(loop->body, [&](const Expr& e) {
            const auto ring = e->op == Op::Call ? rings.find(e->name) : rings.end();
            if (ring != rings.end() && uses(e[ring->second.dimension], loop->var->name)) {
                rings.erase(ring);
            }
        });
    });
}

Rings choose_rings(const Stmt& body) {
    Rings rings;
    std::unordered_map<Symbol, const Realize*> storage;
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* realize = stmt.as<Realize>()) storage[realize->stage] = realize;
        const auto* produce = stmt.as<Produce>();
        if (produce == nullptr || !produce->window) return;
        const int d = produce->window->dimension;
        const auto size = largest_extent(produce->box[d].lo, produce->box[d].hi, largest_ring);
        const Interval& whole = storage.at(produce->stage)->box[d];
        if (size && !largest_extent(whole.lo, whole.hi, *size)) rings[produce->stage] = {d, *size};
    });
    drop_vectorized(body, rings);
    return rings;
}

Stmt shrink(const Stmt& stmt, const Rings& rings) {
    const auto* realize = stmt.as<Realize>();
    if (realize == nullptr || !rings.contains(realize->stage)) {
        return map_children(stmt, [&](const Stmt& child) { return shrink(child, rings); });
    }
    const Ring& ring = rings.at(realize->stage);
    Realize folded = *realize;
    folded.box[ring.dimension] = {index_constant(0), index_constant(ring.size - 1)};
    return folded;
}

}  // namespace

Stmt fold_storage(const Stmt& body, Lowering& /*lowering*/) {
    const Rings rings = choose_rings(body);
    if (rings.empty()) return body;
    Rewriter wrap([&](const Expr& e, std::vector<Expr> args) {
        if (const auto ring = e->op == Op::Call ? rings.find(e->name) : rings.end();
            ring != rings.end()) {
            Expr& coordinate = args[ring->second.dimension];
            coordinate = coordinate % ring->second.size;
        }
        return with_args(e, std::move(args));
    });
    return shrink(map_exprs(body, std::ref(wrap)), rings);
}

}  // namespace tilewright::core
