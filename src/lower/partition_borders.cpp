#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/lookahead.h"
#include "lower/masks.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// A lone vector gets a copy of its body for each phase, up to this period.
constexpr int64_t most_phases = 4;
/// A scalar loop this short has no middle worth a second copy.
constexpr int64_t short_loop = 8;
/// The most operations on registers that are compiled once more with masks: for a lone vector, and
/// for a row, which is seldom so short.
constexpr int longest_masked_vector = 256;
constexpr int longest_masked_row = 24;
/// The same for vectors that are computed two at a time. Longer bodies gain nothing by it.
constexpr int longest_doubled_for_hvx = 24;
constexpr int longest_doubled_for_neon = 256;

bool wants_middle(const For& loop) {
    if (loop.partition != Partition::Auto) return loop.partition == Partition::Always;
    return is_straight_line(loop.body) && !largest_extent(loop.min, loop.max, short_loop);
}

/// Whether iterations that have run can run again, as long as they store nothing.
bool can_blend(const For& loop) {
    bool can = loop.iterations == Iterations::independent;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        const auto* store = stmt.as<Store>();
        can &=
            !stmt.as<Check>() && !stmt.as<Print>() && !(store && store->mode == StoreMode::atomic);
    });
    return can;
}

/// `body`, leaving memory as it is where `is_new` fails. A lane's own memory may change.
Stmt blended(const Stmt& body, const Expr& is_new, std::set<Symbol>& own) {
    if (const auto* allocate = body.as<Allocate>()) own.insert(allocate->name);
    const auto* store = body.as<Store>();
    if (store == nullptr || own.contains(store->target->name)) {
        return map_children(body, [&](const Stmt& child) { return blended(child, is_new, own); });
    }
    return Store{store->target, select(is_new, store->value, store->target)};
}

int register_operations(const For& lanes, const Machine& machine) {
    int count = 0;
    for_each_node(lanes.body, [&](const Expr& e) {
        if (!is_index(e->type) && (e->names & lanes.var->names) != 0) ++count;
    });
    const int bytes = lanes.width * widest_lane_bytes(lanes);
    return count * ((bytes + machine.vector_bytes - 1) / machine.vector_bytes);
}

class Partitioner {
public:
    Partitioner(Lowering& lowering, bool aligns_vectors)
        : lowering_(lowering), aligns_vectors_(aligns_vectors) {}

    Stmt rewrite(const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        if (loop != nullptr && !aligns_vectors_ && lowering_.repeats_a_step(*loop))
            return Partitioner(lowering_, true).rewrite(stmt);
        if (loop != nullptr && loop->kind == LoopKind::vector && loop->width > 1) {
            const bool is_lone = largest_extent(loop->min, loop->max, loop->width).has_value();
            return is_lone ? lone_vector(*loop) : row_of_vectors(*loop);
        }
        if (loop != nullptr && loop->kind == LoopKind::vector)
            return rewrite(as_serial(*loop, loop->body));
        if (loop != nullptr && loop->kind == LoopKind::serial && wants_middle(*loop)) {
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
                   loop.width,
                   loop.iterations};
    }

    /// The iterations of `loop` as one masked vector, where it has at most `most`. Gives nothing if
    /// that would be slow or take more than `longest` operations.
    Stmt masked_vector(const For& loop, int most, int longest) {
        const Machine& machine = lowering_.options.machine;
        // A loop that is never partitioned has no scalar copy, whose place this takes.
        if (!machine.has_masks(sizeof(double)) ||
            (loop.partition != Partition::Never && register_operations(loop, machine) > longest))
            return {};
        const Expr last = min(loop.max, loop.min + (most - 1));
        For vector = *vector_at(loop, without_prefetches(loop.body), loop.min).as<For>();
        // A test of the loop's own variable would fold away, since that is known to be in range.
        vector.body = branch(at_most(loop.min + vector.var, last), vector.body);
        return masks_cheaply(vector, machine) ? vector : Stmt();
    }

    Stmt scalar_row(const For& loop) {
        const Interior interior = find_interior(loop);
        const For middle{loop.var, interior.min, interior.max, rewrite(interior.body)};
        if (interior.min == loop.min && interior.max == loop.max) return middle;
        For borders = as_serial(loop, rewrite(loop.body));
        if (loop.iterations != Iterations::ordered && is_straight_line(loop.body)) {
            return Block{{border_loop(borders, fresh(loop, "border"), interior.min,
                                      max(interior.max - interior.min + 1, 0)),
                          middle}};
        }
        For after = borders;
        borders.max = min(loop.max, interior.min - 1);
        after.min = max(interior.min, interior.max + 1);
        return Block{{borders, middle, after}};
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
        if (fits == truth(true)) return vector;
        const bool has_borders = interior.min != loop.min || interior.max != loop.max;
        if (const Stmt masked =
                masked_vector(loop, loop.width - (has_borders ? 0 : 1), longest_masked_vector))
            return branch(fits, vector, masked);
        const For scalar = as_serial(loop, without_prefetches(loop.body));
        return fits == truth(false) ? rewrite(scalar) : branch(fits, vector, scalar);
    }

    /// On HVX a read at half rate fills half a register, and a short body cannot fill its packets.
    /// NEON loads and stores two registers at once, and has enough of them.
    bool wants_double_width(const For& loop, int64_t period) const {
        const Machine& machine = lowering_.options.machine;
        if (loop.width > machine.vector_bytes || !is_straight_line(loop.body)) return false;
        const int operations = register_operations(loop, machine);
        if (machine.arch == Target::ARM) return operations <= longest_doubled_for_neon;
        return machine.arch == Target::Hexagon &&
               (period > 1 || operations <= longest_doubled_for_hvx);
    }

    /// The vectors from position `first` to `last`: two at a time, and then the one or two left.
    Block double_vectors(const For& loop, const Interior& interior, const Expr& first,
                         const Expr& last) {
        const int64_t stride = loop.width / interior.period;
        const auto vectors = [&](const For& like, const Expr& last_step, const auto& position_of) {
            const Expr step = fresh(loop, "vector");
            const Expr position = fresh(loop, "at");
            const Expr start = (position * interior.period) - interior.phase;
            return For{
                step, index_constant(0), last_step,
                Block{{Let{position, position_of(step)}, vector_at(like, interior.body, start)}}};
        };
        For wide = loop;
        wide.width *= 2;
        const Expr pairs = (last - first + stride) / (2 * stride);
        const Expr rest = first + (pairs * (2 * stride));
        return {{vectors(wide, pairs - 1,
                         [&](const Expr& step) { return first + (step * (2 * stride)); }),
                 vectors(loop, (last - rest + (stride - 1)) / stride,
                         [&](const Expr& step) { return min(rest + (step * stride), last); })}};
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

        const bool repeats = loop.iterations == Iterations::repeatable;
        const Expr step = fresh(loop, "vector");
        const Expr position = fresh(loop, "at");
        const bool aligns = aligns_vectors_ && repeats && period == 1;
        const Expr start = aligns ? (first / stride) * stride : first;
        const Expr next = aligns ? max(start + (step * stride), first) : first + (step * stride);
        // Elsewhere, pointers that advance evenly are worth a second copy of the body.
        const bool clamps = repeats && (aligns || lowering_.options.machine.arch == Target::X86);
        const Expr last_step = (last - start + (clamps ? stride - 1 : 0)) / stride;
        const Block body{{Let{position, clamps ? min(next, last) : next},
                          vector_at(loop, interior.body, element(position))}};
        Block vectors{{For{step, index_constant(0), last_step, body}}};
        Expr reached = last;
        if (repeats && !aligns && wants_double_width(loop, period)) {
            vectors = double_vectors(loop, interior, first, last);
        } else if (!clamps) {
            const Expr whole = first + (last_step * stride);
            if (repeats) {
                vectors.stmts.push_back(
                    branch(less(whole, last), vector_at(loop, interior.body, element(last))));
            } else if (can_blend(loop)) {
                std::set<Symbol> own;
                const Stmt tail =
                    blended(interior.body, at_most(element(whole) + loop.width, loop.var), own);
                vectors.stmts.push_back(
                    branch(less(whole, last), vector_at(loop, tail, element(last))));
            } else {
                reached = whole;
            }
        }
        if (is_straight_line(loop.body)) {
            vectors.stmts.push_back(prefetches_at(loop.var, interior.body, interior.max));
        }
        const Expr covered = select(any, ((reached - first) * period) + loop.width, 0);
        Stmt row = Block{{branch(any, vectors),
                          border_loop(loop, fresh(loop, "border"), element(first), covered)}};
        const Expr is_short = less(loop.max - loop.min + 1, loop.width);
        const Stmt masked = is_short == truth(false)
                                ? Stmt()
                                : masked_vector(loop, loop.width - 1, longest_masked_row);
        if (!masked) return row;
        const bool has_borders = interior.min != loop.min || interior.max != loop.max || period > 1;
        return branch(is_short, masked, has_borders ? row : vectors);
    }

    Lowering& lowering_;
    /// Whether the vectors of a row, but its first and last, start at multiples of their width.
    bool aligns_vectors_;
};

}  // namespace

Stmt partition_borders(const Stmt& body, Lowering& lowering) {
    return Partitioner(lowering, false).rewrite(body);
}

}  // namespace tilewright::core
