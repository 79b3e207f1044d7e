#include "lower/lookahead.h"

#include "ir/prove.h"
#include "ir/simplify.h"
#include "machine/machine.h"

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

Stmt prefetch_box(Symbol array, Type type, const Box& box, NameSupply& names) {
    std::vector<For> loops;
    std::vector<Expr> point;
    for (const Interval& side : box) {
        const int64_t step = loops.empty() ? cache_line_bytes / type.bytes() : 1;
        const Expr var = variable(names.fresh(array.str() + ".ahead"), index_type);
        loops.push_back({var, index_constant(0), (side.hi - side.lo) / step, {}});
        loops.back().partition = Partition::Never;
        point.push_back(side.lo + (var * step));
    }
    Stmt body = Prefetch{element(type, array, 0, point)};
    for (For& loop : loops) {
        loop.body = body;
        body = loop;
    }
    return body;
}

Stmt without_prefetches(const Stmt& body) {
    return body.as<Prefetch>() != nullptr ? Stmt() : map_children(body, without_prefetches);
}

}  // namespace tilewright::core
