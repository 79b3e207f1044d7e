#include "affine/order_loops.h"

#include <ranges>

#include "affine/band_tiles.h"
#include "affine/recurrences.h"
#include "affine/reductions.h"
#include "affine/shared_rows.h"
#include "affine/strides.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

// Cycles for one iteration of an innermost loop.
constexpr double dense_access_cycles = 0.2;
constexpr double jumping_access_cycles = 1.5;
constexpr double recurrence_cycles = 10;
/// Of a loop that only counts blocks or repeats a step, and has no place there.
constexpr double idle_loop_cycles = 100;
/// What a short loop loses at most, since a C compiler writes it out.
constexpr double unrolled_loop_cycles = 1;
constexpr double lane_sum_cycles = 0.05;
/// Independent recurrences that run side by side. More rows would crowd the first cache.
constexpr int interleaved_rows = 8;
constexpr double fewest_inner_trips = 8;

class LoopOrderer {
public:
    explicit LoopOrderer(NestWriter& writer) : writer_(writer), machine_(writer.options.machine) {}

    Stmt sequence(NestWork work) {
        std::vector<std::vector<size_t>> groups;
        for (const std::vector<size_t>& next : work.components()) {
            if (!groups.empty() && (should_fuse(work, groups.back(), next) ||
                                    fuses_by_rows(work, groups.back(), next))) {
                groups.back().insert(groups.back().end(), next.begin(), next.end());
            } else {
                groups.push_back(next);
            }
        }
        Block block;
        for (const std::vector<size_t>& ids : groups) block.stmts.push_back(group(work.only(ids)));
        return block.stmts.size() == 1 ? block.stmts.front() : block;
    }

private:
    NestWriter::Inner rest() {
        return [this](const NestWork& work) { return sequence(work); };
    }

    static size_t depth_of(const NestWork& work) {
        size_t depth = 0;
        for (const Piece& piece : work.pieces) depth = std::max(depth, piece.free.size());
        return depth;
    }

    static Expr next_loop(const NestWork& work) {
        std::vector<Expr> common = work.common();
        std::erase(common, work.sunk);
        return common.empty() ? Expr() : common.front();
    }

    bool may_thread(const NestWork& work) const {
        return machine_.cores > 1 && !work.is_in_parallel &&
               (work.depth == 0 || depth_of(work) > 1);
    }

    /// Pieces that share a loop find each other's rows in the cache.
    bool should_fuse(const NestWork& work, std::vector<size_t> ids,
                     const std::vector<size_t>& next) const {
        const NestWork first = work.only(ids);
        const NestWork second = work.only(next);
        ids.insert(ids.end(), next.begin(), next.end());
        const NestWork both = work.only(ids);
        if (work.sunk && depth_of(both) == 1) return share_lanes(both);
        const Expr loop = next_loop(both);
        if (!loop || depth_of(both) < 2 || loop != next_loop(first) || loop != next_loop(second) ||
            (!work.is_tiled() && has_product(both, machine_)))
            return false;
        const Carried carried = both.carried_by(both.row_of(loop));
        // The loop that was sunk has the threads and the lanes, so this one needs neither.
        return work.sunk && work.is_in_parallel ? !carried.is_backward : !carried.orders;
    }

    /// If so, `work` gets the loop that they are to share.
    bool fuses_by_rows(NestWork& work, const std::vector<size_t>& ids,
                       const std::vector<size_t>& next) {
        if (work.depth > 0 || work.sunk) return false;
        std::optional<NestWork> shared = with_shared_rows(work, ids, next);
        if (!shared || !should_fuse(*shared, ids, next)) return false;
        work = std::move(*shared);
        writer_.gain(fmt::format("{} joins the loop of {}, so that their rows are read once.",
                                 labels_of(work.only(next)), labels_of(work.only(ids))));
        return true;
    }

    /// Whether the pieces can be the body of one vector loop, along what was sunk.
    static bool share_lanes(const NestWork& work) {
        const auto lanes_of = [&](const Piece& piece) {
            std::vector<Expr> others = piece.assignment.iterators;
            std::erase(others, work.sunk);
            return piece.assignment.domain.without(others);
        };
        const IntegerSet first = lanes_of(work.pieces.front());
        const auto matches = [&](const Piece& piece) {
            const IntegerSet own = lanes_of(piece);
            return !piece.guard && own.is_within(first) && first.is_within(own);
        };
        return first.is_convex() && std::ranges::all_of(work.pieces, matches) &&
               work.carried_by(work.row_of(work.sunk)).is_parallel();
    }

    static double innermost_cycles(const NestWork& work, const Piece& piece, const Expr& iterator) {
        if (!piece.moves_with(iterator)) return idle_loop_cycles;
        const Strides strides = strides_along(piece, iterator);
        const NestWork own = work.along(piece, iterator);
        const Carried carried = own.carried_by(own.row_of(iterator));
        const bool recurs = carried.orders && !pivot_of(own, iterator);
        const double cycles = (strides.dense * dense_access_cycles) +
                              (strides.jumping * jumping_access_cycles) +
                              (recurs             ? recurrence_cycles
                               : carried.commutes ? lane_sum_cycles
                                                  : 0);
        const double trips = expected_trips(work.only({piece.id}), {{piece.id, iterator}});
        return trips < fewest_inner_trips
                   ? std::min(cycles * fewest_inner_trips / std::max(trips, 1.0),
                              cycles + unrolled_loop_cycles)
                   : cycles;
    }

    static bool can_sink(const NestWork& work, const Expr& iterator) {
        const Carried carried = work.carried_by(work.row_of(iterator));
        if (work.pieces.size() > 1) return carried.is_parallel();
        const auto is_forward = [&](const Expr& other) {
            return !work.carried_by(work.row_of(other)).is_backward;
        };
        const std::vector<Expr>& free = work.pieces.front().free;
        return !carried.orders || iterator == free.back() || std::ranges::all_of(free, is_forward);
    }

    /// A common loop that would be a better innermost one than those within it.
    static Expr loop_to_sink(const NestWork& work) {
        const size_t depth = depth_of(work);
        const std::vector<Expr> common = work.common();
        double least = 0;
        for (const Piece& piece : work.pieces) {
            if (piece.free.size() < depth) continue;
            double own = innermost_cycles(work, piece, piece.free.back());
            for (const Expr& iterator : piece.free) {
                if (std::ranges::count(common, iterator) == 0)
                    own = std::min(own, innermost_cycles(work, piece, iterator));
            }
            least += own;
        }
        Expr best;
        for (const Expr& iterator : std::views::reverse(common)) {
            double cycles = 0;
            for (const Piece& piece : work.pieces)
                cycles += piece.free.size() < depth ? 0 : innermost_cycles(work, piece, iterator);
            if (cycles >= least || !can_sink(work, iterator)) continue;
            least = cycles;
            best = iterator;
        }
        return best;
    }

    Stmt group(const NestWork& work) {
        if (!work.is_tiled() && !work.sunk &&
            (has_product(work, machine_) || repeats_in_time(work) || is_one_recurrence(work))) {
            if (const Stmt tiled = tile_band(writer_, work, rest())) return tiled;
        }
        if (work.sunk && depth_of(work) == 1 && share_lanes(work)) {
            if (const Stmt lanes = sunk_lanes(work)) return lanes;
        }
        if (work.pieces.size() == 1 && depth_of(work) <= 1) return innermost(work);
        if (!work.sunk && depth_of(work) > 1) {
            if (const Expr best = loop_to_sink(work)) return sink(work, best);
            if (const Stmt skewed = along_diagonals(writer_, work, rest())) return skewed;
            if (const Stmt pushed = push_forward(writer_, work, rest())) return pushed;
        }
        const Expr loop = next_loop(work);
        ensure(static_cast<bool>(loop), "pieces that depend on each other share a loop");
        return outer_loop(work, loop);
    }

    Stmt outer_loop(const NestWork& work, const Expr& loop) {
        const Carried carried = work.carried_by(work.row_of(loop));
        const bool is_long =
            may_thread(work) && expected_trips(work, work.row_of(loop)) >= fewest_inner_trips;
        if (is_long && carried.is_parallel()) return threaded(work, loop, rest());
        const auto serial = [&](const NestWork& part) {
            return writer_.loop(part, loop, LoopKind::serial, rest());
        };
        if (is_long && !carried.orders && IntegerSet().is_within(work.known) && work.depth == 0) {
            if (const Stmt shared = reduce_in_threads(writer_, work, loop, serial)) return shared;
        }
        if (is_long && carried.orders) {
            if (const Stmt parts = split_at_pivot(writer_, work, loop, rest())) return parts;
            if (const Stmt parts = in_strips(writer_, work, loop, rest())) return parts;
        }
        return serial(work);
    }

    Stmt threaded(const NestWork& work, const Expr& loop, const NestWriter::Inner& inner) {
        writer_.gain(fmt::format("{}: `{}` runs in parallel.", labels_of(work), loop->name));
        return writer_.loop(work, loop, LoopKind::parallel, inner);
    }

    Stmt sink(NestWork work, const Expr& iterator) {
        writer_.gain(fmt::format("{}: `{}` moves innermost.", labels_of(work), iterator->name));
        work.sunk = iterator;
        const Row row = work.row_of(iterator);
        if (!work.carried_by(row).is_parallel()) return group(work);
        const bool jumps = std::ranges::any_of(work.pieces, [&](const Piece& piece) {
            return piece.free.size() == depth_of(work) &&
                   strides_along(piece, iterator).jumping > 0;
        });
        if (jumps) {
            const Expr strips = writer_.fresh_index(iterator->name.str() + "_strip");
            work.add_tiles(row, interleaved_rows, strips);
            return may_thread(work) ? threaded(work, strips, rest())
                                    : writer_.loop(work, strips, LoopKind::serial, rest());
        }
        const Expr outer = next_loop(work);
        if (!may_thread(work) || (outer && work.carried_by(work.row_of(outer)).is_parallel()))
            return sequence(work);
        writer_.gain(fmt::format("{}: threads share `{}`.", labels_of(work), iterator->name));
        const int line = cache_line_bytes / work.pieces.front().assignment.target->type.bytes();
        return writer_.shares(work, iterator, line,
                              [&](const NestWork& share, const Expr&) { return sequence(share); });
    }

    /// Lanes that each follow a row of a strip are worth their gathers.
    Stmt sunk_lanes(const NestWork& work) {
        int lanes = interleaved_rows;
        const bool is_strip = expected_trips(work, work.row_of(work.sunk)) == interleaved_rows;
        if (!is_strip && work.pieces.size() == 1) return {};
        if (!is_strip) lanes = machine_.vector_bytes;
        for (const Piece& piece : work.pieces) lanes = std::min(lanes, lanes_for(piece, machine_));
        return writer_.loop(work, work.sunk, lanes > 1 ? LoopKind::vector : LoopKind::serial,
                            rest(), lanes);
    }

    /// A C compiler's own vectors keep such lanes narrow, and gcc converts ours one at a time.
    static bool widens_narrow_integers(const Piece& piece) {
        return std::ranges::any_of(find_all(piece.assignment.value, Op::Cast), [](const Expr& e) {
            return e[0]->type.bits() >= 8 && e[0]->type.bits() < 32 && e->type.bits() >= 32;
        });
    }

    Stmt innermost(const NestWork& work) {
        const Piece& piece = work.pieces.front();
        if (piece.free.empty()) return writer_.statement(work);
        const Expr loop = piece.free.front();
        const auto statement = [&](const NestWork& one) { return writer_.statement(one); };
        const Carried carried = work.carried_by(work.row_of(loop));
        const Strides strides = strides_along(piece, loop);
        const int lanes = lanes_for(piece, machine_);
        const bool suits_vectors = lanes > 1 && !widens_narrow_integers(piece) &&
                                   !strides.target_jumps && 2 * strides.jumping <= strides.dense &&
                                   expected_trips(work, work.row_of(loop)) >= lanes;
        if (carried.orders && suits_vectors) {
            if (const Stmt parts = split_at_pivot(writer_, work, loop, rest())) return parts;
        }
        if (carried.is_parallel() && may_thread(work)) {
            writer_.gain(fmt::format("{}: threads share `{}`.", labels_of(work), loop->name));
            return writer_.shares(
                work, loop, cache_line_bytes,
                [&](const NestWork& share, const Expr&) { return innermost(share); });
        }
        if (carried.is_parallel() && suits_vectors)
            return writer_.loop(work, loop, LoopKind::vector, statement, lanes);
        if (!carried.orders && carried.commutes && lanes > 1 && strides.dense > 0 &&
            !uses(piece.assignment.target, loop->name))
            return reduce_in_lanes(writer_, work, loop, lanes);
        return writer_.loop(work, loop, LoopKind::serial, statement);
    }

    NestWriter& writer_;
    const Machine& machine_;
};

}  // namespace

Stmt order_loops(NestWriter& writer, const NestWork& work) {
    return LoopOrderer(writer).sequence(work);
}

}  // namespace tilewright::core
