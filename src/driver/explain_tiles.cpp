#include "driver/explain_tiles.h"

#include "driver/call_sizes.h"
#include "ir/simplify.h"
#include "program/bounds.h"

namespace tilewright::core {
namespace {

/// Walks to the last store of a stage, as a call of some sizes would.
class StoreFinder {
public:
    StoreFinder(const CompilationSteps& steps, int stage)
        : graph_(steps.graph), stage_(stage), values_(steps.sizes.values) {}

    /// The lets and the loops on the way, and then the store. Empty if there is none.
    std::vector<Stmt> path_in(const Stmt& body) {
        visit(body);
        return found_;
    }

private:
    void visit(const Stmt& stmt) {
        if (!stmt) return;
        const size_t depth = path_.size();
        if (const auto* let = stmt.as<Let>()) {
            values_[let->var] = evaluate_(let->value);
            return path_.push_back(stmt);
        }
        if (stmt.as<Realize>() != nullptr) return path_.push_back(stmt);
        if (const auto* store = stmt.as<Store>()) {
            if (stage_stored_as(graph_, store->target->name) != stage_) return;
            found_ = path_;
            return found_.push_back(stmt);
        }
        if (stmt.as<For>() != nullptr) path_.push_back(stmt);
        if (const auto* test = stmt.as<If>(); test && is_const(evaluate_(test->condition))) {
            visit(evaluate_(test->condition) == truth(true) ? test->then : test->otherwise);
        } else {
            for_each_child(stmt, [this](const Stmt& child) { visit(child); });
        }
        if (stmt.as<Block>() == nullptr) path_.resize(depth);
    }

    const StageGraph& graph_;
    int stage_;
    ExprMap values_;
    Rewriter evaluate_ = evaluator(values_);
    std::vector<Stmt> path_;
    std::vector<Stmt> found_;
};

/// How much of the path lies outside a tile.
size_t tile_depth(const std::vector<Stmt>& path) {
    size_t depth = 0;
    size_t last_loop = 0;
    for (size_t i = 0; i < path.size(); ++i) {
        const auto* loop = path[i].as<For>();
        if (loop != nullptr) last_loop = i + 1;
        if ((loop != nullptr && loop->kind == LoopKind::parallel) || path[i].as<Realize>())
            depth = last_loop;
    }
    return depth;
}

/// The coordinates stored by the first or the last iteration within the middle tile.
std::vector<Expr> corner(const std::vector<Stmt>& path, ExprMap values, bool is_last) {
    Rewriter evaluate = evaluator(values);
    const size_t outside = tile_depth(path);
    for (size_t i = 0; i < path.size(); ++i) {
        if (const auto* let = path[i].as<Let>()) values[let->var] = evaluate(let->value);
        const auto* loop = path[i].as<For>();
        if (loop == nullptr) continue;
        const Expr& end = is_last ? loop->max : loop->min;
        values[loop->var] = evaluate(i < outside ? (loop->min + loop->max) / 2 : end);
    }
    std::vector<Expr> coordinates = path.back().as<Store>()->target->args;
    for (Expr& coordinate : coordinates) coordinate = evaluate(coordinate);
    return coordinates;
}

std::vector<Range> in_numbers(const Box& box, Rewriter& evaluate) {
    std::vector<Range> ranges;
    for (const Interval& side : box)
        ranges.push_back({evaluate(side.lo)->range.lo, evaluate(side.hi)->range.hi});
    return ranges;
}

Box box_of(const std::vector<Range>& ranges) {
    const auto index = [](Wide value) {
        return index_constant(static_cast<int64_t>(std::clamp<Wide>(value, INT32_MIN, INT32_MAX)));
    };
    Box box;
    for (const Range& side : ranges) box.push_back({index(side.lo), index(side.hi)});
    return box;
}

/// What a tile of the root needs of the group's stages, and of all that they read.
std::vector<TileNeed> needs_of(const StageGraph& graph, const ExplainedGroup& group,
                               const std::vector<Range>& tile, Rewriter& evaluate) {
    const int root = graph.id(group.stages.front());
    const auto lists = [&](const std::vector<Symbol>& names, int id) {
        return std::ranges::count(names, graph[id].name()) > 0;
    };
    std::vector<TileNeed> needs;
    for (Regions pending{{root, box_of(tile)}}; !pending.empty();) {
        const auto next = pending.extract(std::prev(pending.end()));
        const int id = next.key();
        const std::vector<Range> region = in_numbers(next.mapped(), evaluate);
        const bool is_inlined = lists(group.inlined, id);
        if (id != root && !is_inlined) needs.push_back({graph[id].name(), region});
        if (!is_inlined && !lists(group.stages, id)) continue;
        const Coverage coverage = cover(graph, id, box_of(region));
        for (int i = 0; i < graph[id].definitions(); ++i)
            add_reads(graph, {id, i, coverage.domains[i]}, 0, pending);
    }
    return needs;
}

}  // namespace

ExplainedTile typical_tile(const CompilationSteps& steps, const Stmt& loops,
                           const ExplainedGroup& group, const Box& whole) {
    const int root = steps.graph.id(group.stages.front());
    Rewriter evaluate = evaluator(steps.sizes.values);
    ExplainedTile result{steps.graph[root].array->axes};
    result.tile = result.whole = in_numbers(whole, evaluate);
    if (const std::vector<Stmt> path = StoreFinder(steps, root).path_in(loops); !path.empty()) {
        const std::vector<Expr> first = corner(path, steps.sizes.values, false);
        const std::vector<Expr> last = corner(path, steps.sizes.values, true);
        for (size_t d = 0; d < std::min(first.size(), result.tile.size()); ++d) {
            const Range reach = hull(first[d]->range, last[d]->range);
            const Range within{std::max(reach.lo, result.whole[d].lo),
                               std::min(reach.hi, result.whole[d].hi)};
            if (within.lo <= within.hi) result.tile[d] = within;
        }
    }
    result.needs = needs_of(steps.graph, group, result.tile, evaluate);
    return result;
}

}  // namespace tilewright::core
