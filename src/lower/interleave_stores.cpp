#include <utility>

#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/passes.h"
#include "lower/shuffles.h"

namespace tilewright::core {
namespace {

/// How far apart the lanes of a scattered store are, if evenly.
std::optional<int> lane_stride(const Store& store) {
    const Expr& target = store.target;
    if (target->op != Op::Gather || target[1]->op != Op::Lanes) return std::nullopt;
    const std::vector<int>& offsets = target[1]->lanes;
    for (size_t lane = 0; lane < offsets.size(); ++lane) {
        if (offsets[lane] != offsets[1] * std::ssize(std::span(offsets).first(lane)))
            return std::nullopt;
    }
    return offsets[1] > 1 ? std::optional(offsets[1]) : std::nullopt;
}

void flatten(const Stmt& stmt, std::vector<Stmt>& stmts) {
    if (stmt.as<Block>() == nullptr) return stmts.push_back(stmt);
    for_each_child(stmt, [&](const Stmt& child) { flatten(child, stmts); });
}

/// The strided stores from `first` on, up to the next store of that array that does not belong with
/// them: their positions, by offset from the first. Any other store might overlap them.
std::map<int64_t, size_t> find_run(const std::vector<Stmt>& stmts, size_t first, int stride) {
    const Expr& origin = stmts[first].as<Store>()->target;
    std::map<int64_t, size_t> run;
    for (size_t at = first; at < stmts.size() && std::ssize(run) < stride; ++at) {
        const auto* store = stmts[at].as<Store>();
        if (store == nullptr || store->target->name != origin->name) continue;
        const auto offset = as_int(store->target[0] - origin[0]);
        if (!offset || lane_stride(*store) != stride || !run.emplace(*offset, at).second) break;
    }
    return run;
}

/// Whether a store can wait until the end of the block: nothing there reads its array.
bool can_wait(const Store& store, const std::vector<Stmt>& stmts) {
    const Symbol array = store.target->name;
    return std::ranges::none_of(stmts, [&](const Stmt& stmt) {
        const auto* other = stmt.as<Store>();
        const auto reads = [&](const Expr& e) { return reads_array(e, array); };
        return stmt.as<Together>() ||
               (other && (reads(other->value) || std::ranges::any_of(other->target->args, reads)));
    });
}

Stmt interleave(const Stmt& block) {
    std::vector<Stmt> stmts;
    flatten(block, stmts);
    bool changed = false;
    for (size_t first = 0; first < stmts.size(); ++first) {
        const auto* store = stmts[first].as<Store>();
        const std::optional<int> stride = store ? lane_stride(*store) : std::nullopt;
        if (!stride) continue;
        const std::map<int64_t, size_t> run = find_run(stmts, first, *stride);
        if (std::ssize(run) < *stride || run.rbegin()->first - run.begin()->first >= *stride ||
            !can_wait(*store, stmts))
            continue;
        const Expr target = stmts[run.begin()->second].as<Store>()->target;
        std::vector<Expr> values;
        size_t last = first;
        for (const auto& [offset, at] : run) {
            values.push_back(std::exchange(stmts[at], {}).as<Store>()->value);
            last = std::max(last, at);
        }
        const Expr value = interleaved(std::move(values));
        stmts[last] = Store{named(Op::Load, value->type, target->name, {target[0]}), value};
        changed = true;
    }
    return changed ? Block{std::move(stmts)} : block;
}

}  // namespace

Stmt interleave_stores(const Stmt& body, Lowering& lowering) {
    if (body.as<Block>() != nullptr && is_straight_line(body)) return interleave(body);
    return map_children(body,
                        [&](const Stmt& child) { return interleave_stores(child, lowering); });
}

}  // namespace tilewright::core
