#include "lower/lookahead.h"

#include "ir/prove.h"
#include "ir/walk.h"

namespace tilewright::core {
namespace {

/// Whether `a` trails `b` in memory order. Different constant coordinates, such as the channels of
/// an image, are separate streams.
bool trails(const Expr& a, const Expr& b) {
    for (size_t d = a->args.size(); d-- > 0;) {
        if (a[d] != b[d]) return !is_const(a[d]) && provably_le(a[d], b[d]);
    }
    return true;
}

}  // namespace

std::vector<Expr> leading_reads(const Expr& value, Symbol array) {
    std::vector<Expr> leaders;
    for (const Expr& read : find_all(value, Op::Call)) {
        // To find a coordinate that depends on data would take a real read of what lies ahead.
        const auto depends_on_data = [](const Expr& coordinate) {
            return coordinate->reads_memory;
        };
        if (read->name != array || std::ranges::any_of(read->args, depends_on_data)) continue;
        if (std::ranges::any_of(leaders, [&](const Expr& other) { return trails(read, other); })) {
            continue;
        }
        std::erase_if(leaders, [&](const Expr& other) { return trails(other, read); });
        leaders.push_back(read);
    }
    return leaders;
}

Stmt prefetches_at(const Expr& var, const Stmt& body, const Expr& x) {
    Block block;
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (stmt.as<Prefetch>() != nullptr) block.stmts.push_back(substitute(stmt, var, x));
    });
    return block;
}

Stmt without_prefetches(const Stmt& body) {
    return body.as<Prefetch>() != nullptr ? Stmt() : map_children(body, without_prefetches);
}

}  // namespace tilewright::core
