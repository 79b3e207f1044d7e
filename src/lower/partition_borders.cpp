#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/lookahead.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// A lone vector gets a copy of its body for each phase, up to this period.
constexpr int64_t most_phases = 4;
/// A scalar loop this short has no middle worth a second copy.
constexpr int64_t short_loop = 8;

class Partitioner {
public:
    explicit Partitioner(Lowering& lowering) : lowering_(lowering) {}

    Stmt rewrite(const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        if (loop != nullptr && loop->kind == LoopKind::vector && loop->width > 1) {
            const bool is_lone = largest_extent(loop->min, loop->max, loop->width).has_value();
            return is_lone ? lone_vector(*loop) : row_of_vectors(*loop);
        }
        if (loop != nullptr && loop->kind == LoopKind::vector) {
            return rewrite(For{loop->var, loop->min, loop->max, loop->body});
        }
        if (loop != nullptr && loop->kind == LoopKind::serial && is_straight_line(loop->body)) {
            return scalar_row(*loop);
        }
        return map_children(stmt, [this](const Stmt& child) { return rewrite(child); });
    }

private:
    Expr fresh(const For& loop, std::string_view part, const Range& range = range_of(index_type)) {
        return lowering_.fresh_index(fmt::format("{}.{}", loop.var->name, part), range);
    }

    Stmt vector_at(const For& loop, const Stmt& body, const Expr& start) {
        const Expr lane = fresh(loop, "lane", {0, loop.width - 1});
        return For{lane,
                   index_constant(0),
                   index_constant(loop.width - 1),
                   substitute(body, loop.var, start + lane),
                   LoopKind::vector,
                   loop.width};
    }

    Stmt scalar_row(const For& loop) {
        if (largest_extent(loop.min, loop.max, short_loop)) return loop;
        const Interior interior = find_interior(loop);
        const For middle{loop.var, interior.min, interior.max, interior.body};
        if (interior.min == loop.min && interior.max == loop.max) return middle;
        return Block{{border_loop(loop, fresh(loop, "border"), interior.min,
                                  max(interior.max - interior.min + 1, 0)),
                      middle}};
    }

    Stmt lone_vector(const For& loop) {
        const Interior interior = find_interior(loop);
        const int64_t period = interior.period <= most_phases ? interior.period : 1;
        const Expr shifted = loop.min + interior.phase;
        Stmt vector;
        for (int64_t phase = 0; phase < period; ++phase) {
            const Expr start = ((shifted / period) * period) + phase - interior.phase;
            const Stmt version = vector_at(loop, interior.body, start);
            vector = phase == 0 ? version : branch(equal(shifted % period, phase), version, vector);
        }
        const Expr fits = all_of(
            {at_most(interior.min, loop.min), at_most(loop.min + (loop.width - 1), interior.max)});
        return branch(fits, vector,
                      For{loop.var, loop.min, loop.max, without_prefetches(loop.body)});
    }

    /// Vectors start at multiples of the period, so positions here count periods.
    Stmt row_of_vectors(const For& loop) {
        const Interior interior = find_interior(loop);
        const int64_t period = interior.period;
        const int64_t stride = loop.width / period;
        const Expr first = (interior.min + interior.phase + (period - 1)) / period;
        const Expr last = (interior.max + interior.phase - (loop.width - 1)) / period;
        const Expr any = at_most(first, last);
        const auto element = [&](const Expr& position) {
            return (position * period) - interior.phase;
        };

        const Expr step = fresh(loop, "vector");
        const Expr position = fresh(loop, "at");
        const Block body{{Let{position, min(first + (step * stride), last)},
                          vector_at(loop, interior.body, element(position))}};
        const For vectors{step, index_constant(0), (last - first + (stride - 1)) / stride, body};
        const Expr covered = select(any, ((last - first) * period) + loop.width, 0);
        const Stmt last_line = is_straight_line(loop.body)
                                   ? prefetches_at(loop.var, interior.body, interior.max)
                                   : Stmt();
        return Block{{branch(any, Block{{vectors, last_line}}),
                      border_loop(loop, fresh(loop, "border"), element(first), covered)}};
    }

    Lowering& lowering_;
};

}  // namespace

Stmt partition_borders(const Stmt& body, Lowering& lowering) {
    return Partitioner(lowering).rewrite(body);
}

}  // namespace tilewright::core
