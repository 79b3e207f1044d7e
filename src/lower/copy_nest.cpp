#include "lower/copy_nest.h"

#include <ranges>

#include "ir/guards.h"
#include "ir/simplify.h"
#include "lower/merge_rows.h"

namespace tilewright::core {
namespace {

/// Innermost dimensions this short are interleaved, by unrolling them within a vector of the next.
constexpr int most_interleaved = 4;
/// A longer row is copied by a loop of vectors.
constexpr int most_registers_at_once = 8;
/// The most columns of a block that is transposed. More would spill.
constexpr int most_columns = 16;
constexpr int rows_ahead = 8;

class CopyBuilder {
public:
    CopyBuilder(CopyPlan plan, Lowering& lowering)
        : plan_(std::move(plan)),
          lowering_(lowering),
          loops_(plan_.outer),
          bytes_(plan_.store.value->type.bytes()),
          register_lanes_(std::max(lowering.options.machine.vector_bytes / bytes_, 1)) {}

    Stmt build() && {
        std::vector<For>& tile = plan_.tile;
        Stmt body = plan_.store;
        if (tile.size() > 1 && tile.back().width <= most_interleaved && is_const(tile.back().max) &&
            tile[tile.size() - 2].width > most_interleaved) {
            body = unrolled(interleaved_.emplace(tile.back()), body);
            tile.pop_back();
        }
        if (tile.empty()) return nest(guarded(plan_.guards, body));
        const For lanes = tile.back();
        for (const For& loop : std::span(tile).first(tile.size() - 1))
            loops_.push_back(as_serial(loop, {}));
        const std::optional<For> along = take_dense_loop();
        if (!along) return nest(guarded(plan_.guards, fetching_ahead(lanes, row(lanes, body))));
        const bool transposes = !runs_along_rows(lanes) && body.as<Store>() != nullptr &&
                                !uses(lanes.max, along->var->name) &&
                                std::ranges::none_of(plan_.guards, [&](const Expr& guard) {
                                    return uses(guard, along->var->name);
                                });
        if (transposes) return nest(guarded(plan_.guards, transposed(lanes, *along, body)));
        body = fetching_ahead(lanes, row(lanes, body));
        loops_.push_back(*along);
        return nest(guarded(plan_.guards, body));
    }

private:
    bool runs_along_rows(const For& loop) const {
        return plan_.dense && uses(plan_.dense, loop.var->name);
    }

    /// The innermost loop that steps along the source's rows, if it can go inside the others.
    std::optional<For> take_dense_loop() {
        for (auto loop = loops_.end(); loop-- != loops_.begin();) {
            if (!runs_along_rows(*loop)) continue;
            const auto depends = [&](const For& inner) {
                return uses(inner.min, loop->var->name) || uses(inner.max, loop->var->name);
            };
            if (loop->kind == LoopKind::parallel || std::any_of(loop + 1, loops_.end(), depends))
                break;
            For taken = *loop;
            loops_.erase(loop);
            return taken;
        }
        return std::nullopt;
    }

    /// A tile's rows are too short for the hardware to prefetch, so each fetches a later one.
    Stmt fetching_ahead(const For& lanes, const Stmt& copy) const {
        const std::vector<Expr> reads = find_all(plan_.store.value, Op::Call);
        if (reads.size() != 1 || loops_.empty() || loops_.back().kind != LoopKind::serial ||
            !runs_along_rows(lanes) || lanes.width > most_registers_at_once * register_lanes_)
            return copy;
        const Expr& rows = loops_.back().var;
        Block block;
        for (int lane = 0; lane < lanes.width; lane += cache_line_bytes / bytes_) {
            block.stmts.emplace_back(Prefetch{substitution(
                {{rows, rows + rows_ahead}, {lanes.var, index_constant(lane)}})(reads.front())});
        }
        return Block{{interleaved_ ? unrolled(*interleaved_, block) : block, copy}};
    }

    Stmt nest(Stmt body) const {
        for (For loop : std::views::reverse(loops_)) {
            loop.body = body;
            loop.partition = Partition::Never;
            body = with_guards_absorbed(loop, {});
        }
        return body;
    }

    static Stmt unrolled(For loop, const Stmt& body) {
        loop.kind = LoopKind::unrolled;
        loop.body = body;
        return loop;
    }

    Stmt row(For lanes, const Stmt& body) const {
        lanes.kind = LoopKind::vector;
        lanes.iterations = Iterations::repeatable;
        lanes.body = body;
        if (lanes.width > most_registers_at_once * register_lanes_) lanes.width = register_lanes_;
        // Masks take the borders, where there are any.
        if (lowering_.options.machine.has_masks(bytes_)) lanes.partition = Partition::Never;
        return lanes;
    }

    /// A loop over runs of `size` iterations of `loop`, of which the last overlaps the one before.
    /// `body` is given the loop over one run, and the value of the variable of `loop` in it.
    Stmt in_runs(const For& loop, int size,
                 const std::function<Stmt(const For&, const Expr&)>& body) {
        const std::string name = loop.var->name.str();
        const Expr run = lowering_.fresh_index(name + ".run", {0, INT32_MAX});
        const Expr step = lowering_.fresh_index(name + ".step", {0, size - 1});
        const Expr start = min(loop.min + (run * size), loop.max - (size - 1));
        const For steps{step, index_constant(0), index_constant(size - 1), {}, {}, size};
        For runs{run, index_constant(0), (loop.max - loop.min) / size, body(steps, start + step)};
        runs.partition = Partition::Never;
        return runs;
    }

    Stmt transposed(const For& lanes, const For& columns, const Stmt& body) {
        const int height = std::min(register_lanes_, most_columns);
        const auto strip = [&](const For& rows, const Expr& lane) {
            return transposed_strip(rows, columns, substitute(body, lanes.var, lane));
        };
        if (lanes.width <= height) return transposed_strip(lanes, columns, body);
        const Expr is_tall = at_most(height - 1, lanes.max);
        For rest = lanes;
        rest.width = height;
        rest.max = min(lanes.max, height - 1);
        return branch(is_tall, in_runs(lanes, height, strip),
                      Block{{as_serial(columns, row(rest, body))}});
    }

    Stmt transposed_strip(const For& lanes, For columns, const Stmt& body) {
        if (const auto count = as_int(columns.max - columns.min + 1);
            count && *count > 0 && *count <= most_columns) {
            columns.width = static_cast<int>(*count);
            return row(lanes, unrolled(columns, body));
        }
        const int width = std::min(cache_line_bytes / bytes_, most_columns);
        const auto block = [&](const For& steps, const Expr& column) {
            return row(lanes, unrolled(steps, substitute(body, columns.var, column)));
        };
        return branch(at_most(columns.min + (width - 1), columns.max),
                      in_runs(columns, width, block),
                      Block{{as_serial(columns, row(lanes, body))}});
    }

    CopyPlan plan_;
    Lowering& lowering_;
    /// All that lie outside the vector, outermost first.
    std::vector<For> loops_;
    /// The one that is unrolled within it, if any.
    std::optional<For> interleaved_;
    int bytes_;
    int register_lanes_;
};

}  // namespace

Stmt build_copy(CopyPlan plan, Lowering& lowering) {
    std::optional<MergedRows> merged = merge_rows(plan, lowering);
    Stmt general = CopyBuilder(std::move(plan), lowering).build();
    if (!merged) return general;
    return branch(merged->condition, CopyBuilder(std::move(merged->plan), lowering).build(),
                  Block{{general}});
}

}  // namespace tilewright::core
