#include "codegen/llvm/hvx_loops.h"

#include "lower/widths.h"

namespace tilewright::core {

std::vector<Store> vector_stores_of(const For& loop) {
    ExprMap named;
    Rewriter written_out([&](const Expr& e, std::vector<Expr> args) {
        const auto found = named.find(e);
        return found != named.end() ? found->second : with_equal_args(e, std::move(args));
    });
    std::vector<Store> stores;
    bool is_plain = true;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        if (const auto* let = stmt.as<Let>(); let && !let->value->reads_memory) {
            is_plain &= named.emplace(let->var, written_out(let->value)).second;
        } else if (const auto* store = stmt.as<Store>(); store && store->target->type.is_vector()) {
            stores.push_back({written_out(store->target), written_out(store->value)});
        } else {
            // The carried loads are a prefetch of their own.
            is_plain &= stmt.as<Block>() != nullptr || stmt.as<Prefetch>() != nullptr;
        }
    });
    return is_plain ? stores : std::vector<Store>();
}

}  // namespace tilewright::core
