#include "affine/short_loops.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

constexpr int most_short_trips = 7;
/// Each read is compared with every write, so a longer sum would slow the analysis.
constexpr size_t most_short_reads = 56;

Stmt as_one_store(const For& loop) {
    const auto* store = loop.body.as<Store>();
    const int64_t trips = as_int(loop.max - loop.min + 1).value_or(0);
    if (store == nullptr || trips < 1 || trips > most_short_trips ||
        uses(store->target, loop.var->name))
        return {};
    const std::vector<Expr> reads = find_all(store->value, Op::Call);
    const auto is_neighbour = [&](const Expr& read) {
        return read->name == store->target->name && read != store->target;
    };
    if (reads.size() * trips > most_short_reads || std::ranges::any_of(reads, is_neighbour))
        return {};
    Expr value = store->target;
    for (int64_t trip = 0; trip < trips; ++trip) {
        const Expr step = substitution({{loop.var, loop.min + trip}})(store->value);
        value = Rewriter([&](const Expr& e, std::vector<Expr> args) {
            return e == store->target ? value : with_args(e, std::move(args));
        })(step);
    }
    return Store{store->target, value};
}

Stmt rewrite_short_sums(const Stmt& stmt, bool is_inner) {
    const bool is_loop = stmt.as<For>() != nullptr;
    Stmt result = map_children(
        stmt, [&](const Stmt& part) { return rewrite_short_sums(part, is_inner || is_loop); });
    if (!is_loop || !is_inner) return result;
    const Stmt store = as_one_store(*result.as<For>());
    return store ? store : result;
}

}  // namespace

Stmt without_short_sums(const Stmt& body) {
    return rewrite_short_sums(body, false);
}

}  // namespace tilewright::core
