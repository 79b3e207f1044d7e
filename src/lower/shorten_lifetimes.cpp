#include "lower/passes.h"

namespace tilewright::core {
namespace {

Stmt shorten(const Stmt& stmt) {
    Stmt rewritten = map_children(stmt, shorten);
    const auto* block = rewritten.as<Block>();
    const auto allocates = [](const Stmt& part) { return part.as<Allocate>() != nullptr; };
    if (block == nullptr || std::ranges::none_of(block->stmts, allocates)) return rewritten;

    struct Lifetime {
        Stmt allocate;
        std::optional<size_t> first = {};
        size_t last = 0;
    };
    std::vector<Lifetime> lifetimes;
    std::unordered_map<Symbol, size_t> by_name;
    for (size_t at = 0; at < block->stmts.size(); ++at) {
        if (const auto* allocate = block->stmts[at].as<Allocate>()) {
            by_name[allocate->name] = lifetimes.size();
            lifetimes.push_back({block->stmts[at]});
        }
        for_each_node(block->stmts[at], [&](const Expr& e) {
            if (e->op != Op::Load || !by_name.contains(e->name)) return;
            Lifetime& lifetime = lifetimes[by_name.at(e->name)];
            lifetime.first = lifetime.first.value_or(at);
            lifetime.last = at;
        });
    }

    std::vector<std::vector<Stmt>> before(block->stmts.size());
    std::vector<std::vector<Stmt>> after(block->stmts.size());
    for (const Lifetime& lifetime : lifetimes) {
        if (!lifetime.first) continue;
        before[*lifetime.first].push_back(lifetime.allocate);
        after[lifetime.last].emplace_back(Free{lifetime.allocate.as<Allocate>()->name});
    }
    Block result;
    for (size_t at = 0; at < block->stmts.size(); ++at) {
        result.stmts.insert(result.stmts.end(), before[at].begin(), before[at].end());
        if (!allocates(block->stmts[at])) result.stmts.push_back(block->stmts[at]);
        result.stmts.insert(result.stmts.end(), after[at].begin(), after[at].end());
    }
    return result;
}

}  // namespace

Stmt shorten_lifetimes(const Stmt& body, Lowering& /*lowering*/) {
    return shorten(body);
}

}  // namespace tilewright::core
