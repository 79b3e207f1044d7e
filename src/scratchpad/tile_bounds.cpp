#include "scratchpad/tile_bounds.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// A mirrored row has three straight pieces.
constexpr size_t most_pieces = 5;
constexpr int64_t longest_traced_axis = 1 << 16;

/// From `first` to `last`, a coordinate starts at `value` and grows by `slope`.
struct Piece {
    int64_t first;
    int64_t last;
    int64_t value;
    int64_t slope = 0;

    Expr at(const Expr& position) const {
        return ((min(max(position, first), last) - first) * slope) + value;
    }
};

/// Empty if there are many, or if the coordinate depends on more than `axis`.
std::vector<Piece> trace(const Expr& coordinate, const Expr& axis, const Interval& whole) {
    const auto first = static_cast<int64_t>(whole.lo->range.lo);
    const auto last = static_cast<int64_t>(whole.hi->range.hi);
    std::vector<Piece> pieces;
    for (int64_t at = first; at <= last && last - first < longest_traced_axis; ++at) {
        const auto value = as_int(substitution({{axis, index_constant(at)}})(coordinate));
        if (!value) return {};
        Piece* open = pieces.empty() ? nullptr : &pieces.back();
        if (open != nullptr && open->first == open->last) open->slope = *value - open->value;
        if (open != nullptr && *value == open->value + (open->slope * (at - open->first))) {
            open->last = at;
        } else if (pieces.size() < most_pieces) {
            pieces.push_back({at, at, *value});
        } else {
            return {};
        }
    }
    return pieces;
}

Interval over_pieces(const std::vector<Piece>& pieces, const Interval& tile, const Range& all) {
    const Expr least = int_constant(index_type, all.lo);
    const Expr most = int_constant(index_type, all.hi);
    Interval side{most, least};
    for (const Piece& piece : pieces) {
        const Expr meets = all_of({at_most(tile.lo, piece.last), at_most(piece.first, tile.hi)});
        const bool rises = piece.slope >= 0;
        side = {min(side.lo, select(meets, piece.at(rises ? tile.lo : tile.hi), most)),
                max(side.hi, select(meets, piece.at(rises ? tile.hi : tile.lo), least))};
    }
    return side;
}

Interval bound_in_tile(const Expr& coordinate, const Definition& definition, const Box& tile,
                       const Box& whole) {
    IntervalAnalysis::Scope scope;
    for (size_t d = 0; d < tile.size(); ++d) {
        const Expr& axis = definition.axes[d];
        scope[axis] = tile[d];
        if (!uses(coordinate, axis->name) || find_all(coordinate, Op::Select).empty()) continue;
        const std::vector<Piece> pieces = trace(coordinate, axis, whole[d]);
        if (!pieces.empty()) return over_pieces(pieces, tile[d], coordinate->range);
    }
    for (const Expr& remainder : find_all(coordinate, Op::Mod)) {
        const std::optional<int64_t> period = constant_divisor(remainder);
        if (!period || !is_index(remainder->type)) continue;
        const Interval side = IntervalAnalysis(scope)(remainder[0]);
        const Expr is_within = equal(side.lo / *period, side.hi / *period);
        scope[remainder] = {select(is_within, side.lo % *period, 0),
                            select(is_within, side.hi % *period, *period - 1)};
    }
    return IntervalAnalysis(scope)(coordinate);
}

}  // namespace

Regions reads_of_tile(const StageGraph& graph, int stage, const Box& tile, const Box& whole) {
    Regions regions;
    add_reads(graph, {stage, 0, tile}, 0, regions);
    for (auto& [source, box] : regions) {
        for (size_t d = 0; d < box.size(); ++d) {
            std::vector<Expr> coordinates;
            for (const Expr& read : graph[stage].reads) {
                if (read->name == graph[source].name()) coordinates.push_back(read[d]);
            }
            const Expr all = tuple(coordinates);
            if (all->reads_memory ||
                (find_all(all, Op::Mod).empty() && find_all(all, Op::Select).empty()))
                continue;
            std::optional<Interval> side;
            for (const Expr& coordinate : coordinates) {
                const Interval own = bound_in_tile(coordinate, graph[stage], tile, whole);
                side = side ? hull(*side, own) : own;
            }
            box[d] = {max(box[d].lo, side->lo), min(box[d].hi, side->hi)};
        }
    }
    return regions;
}

}  // namespace tilewright::core
