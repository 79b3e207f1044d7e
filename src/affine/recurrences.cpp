#include "affine/recurrences.h"

#include "affine/strides.h"

namespace tilewright::core {
namespace {

constexpr int recurrence_strip = 64;
constexpr int steepest_wave = 3;

/// The only piece with a loop of its own, if that is a sum and the pieces share one more.
const Piece* sum_in_recurrence(const NestWork& work) {
    const auto is_deep = [](const Piece& piece) { return piece.free.size() > 1; };
    if (work.pieces.size() < 2 || work.common().size() != 1 ||
        std::ranges::count_if(work.pieces, is_deep) != 1)
        return nullptr;
    const Piece& piece = *std::ranges::find_if(work.pieces, is_deep);
    const auto moves = [&](const Expr& e) { return piece.moves_with(e); };
    return piece.combination && std::ranges::count_if(piece.free, moves) == 2 &&
                   !uses(piece.assignment.target, piece.free.back()->name)
               ? &piece
               : nullptr;
}

}  // namespace

Stmt along_diagonals(NestWriter& writer, const NestWork& work, const NestWriter::Inner& inner) {
    const Piece& piece = work.pieces.front();
    // A chain of integer operations is too short to repay walking across the rows.
    if (work.pieces.size() > 1 || piece.free.size() != 2 || !work.is_tiled() ||
        !piece.assignment.target->type.is_float())
        return {};
    const Expr outer = piece.free.front();
    const Expr along = piece.free.back();
    const NestWork own = work.along(piece, along);
    if (!own.carried_by(own.row_of(along)).orders) return {};
    for (int slope = 1; slope <= steepest_wave; ++slope) {
        const Expr wave = (outer * slope) + along;
        const IntegerSet later(less(wave, (primed(outer) * slope) + primed(along)));
        if (!std::ranges::all_of(work.links,
                                 [&](const NestLink& link) { return link.pairs.is_within(later); }))
            continue;
        writer.gain(fmt::format("{}: points with equal `{}` run together.", labels_of(work),
                                to_string(wave)));
        return writer.loop(work, work.row_of(wave), {"diagonal"}, [&](const NestWork& one) {
            return writer.loop(one, one.row_of(outer),
                               {outer->name.str(), LoopKind::serial, 1, {along}}, inner);
        });
    }
    return {};
}

Expr pivot_of(const NestWork& work, const Expr& loop) {
    if (work.pieces.size() > 1) return {};
    const Piece& piece = work.pieces.front();
    const Row row = work.row_of(loop);
    for (const Expr& outer : piece.assignment.iterators) {
        if (piece.has_free(outer) || !uses(piece.assignment.value, outer->name)) continue;
        Expr pivot = NestWriter::settled(work, piece)(outer);
        if (!is_quasi_affine(pivot)) continue;
        const NestWork before = work.where(row, [&](const Expr& e) { return less(e, pivot); });
        const NestWork after = work.where(row, [&](const Expr& e) { return less(pivot, e); });
        if (!before.carried_by(row).orders && !after.carried_by(row).orders) return pivot;
    }
    return {};
}

Stmt split_at_pivot(NestWriter& writer, const NestWork& work, const Expr& loop,
                    const NestWriter::Inner& inner) {
    const Expr pivot = pivot_of(work, loop);
    if (!pivot) return {};
    writer.gain(fmt::format("{}: `{}` is split around the one iteration that the others read.",
                            labels_of(work), loop->name));
    const Row row = work.row_of(loop);
    const NestWork at = work.where(row, [&](const Expr& e) { return equal(e, pivot); });
    return Block{{inner(work.where(row, [&](const Expr& e) { return less(e, pivot); })),
                  at.pieces.empty() ? Stmt() : writer.loop(at, loop, LoopKind::serial, inner),
                  inner(work.where(row, [&](const Expr& e) { return less(pivot, e); }))}};
}

Stmt push_forward(NestWriter& writer, const NestWork& work, const NestWriter::Inner& inner) {
    const Piece* sum = sum_in_recurrence(work);
    if (sum == nullptr) return {};
    const Expr loop = work.common().front();
    const Expr step = sum->free.back();
    if (strides_along(*sum, loop).jumping >= strides_along(*sum, step).jumping) return {};
    Row row = work.row_of(loop);
    row[sum->id] = step;
    if (work.carried_by(row).is_backward) return {};
    NestWriter::Shape shape{step->name.str()};
    std::ranges::copy_if(sum->free, std::back_inserter(shape.settles),
                         [&](const Expr& e) { return e != loop; });
    const NestWork same = [&] {
        NestWork one = work;
        for (NestLink& link : one.links)
            link.pairs = link.pairs & equal(row.at(link.from), primed(row.at(link.to)));
        std::erase_if(one.links, [](const NestLink& link) { return link.pairs.is_empty(); });
        return one;
    }();
    if (same.components().size() != work.pieces.size()) return {};
    writer.gain(fmt::format("{}: each finished element goes into all later sums along `{}`.",
                            labels_of(work), loop->name));
    return writer.loop(work, row, shape, inner);
}

Stmt in_strips(NestWriter& writer, NestWork work, const Expr& loop,
               const NestWriter::Inner& inner) {
    const Piece* sum = sum_in_recurrence(work);
    if (sum == nullptr || !sum->combination->commutes || work.is_tiled()) return {};
    const size_t id = sum->id;
    const Expr strips = writer.fresh_index(loop->name.str() + "_strip");
    work.add_tiles(work.row_of(loop), recurrence_strip, strips);
    const auto waiting_in = [&](const NestWork& part) {
        const std::vector<Expr>& own = part.piece(id).assignment.iterators;
        IntegerSet waiting(truth(false));
        for (const NestLink& link : part.links) {
            if (link.to != id || link.commutes) continue;
            waiting = waiting | (link.pairs & equal(strips, primed(strips)))
                                    .without(part.piece(link.from).assignment.iterators)
                                    .renamed(primed(own), own);
        }
        return waiting;
    };
    const IntegerSet early = work.piece(id).assignment.domain - waiting_in(work);
    if (early.is_empty() || !early.is_convex() ||
        expected_trips(work.only({id}).narrowed(id, early), {{id, work.piece(id).free.back()}}) <
            many_trips)
        return {};
    writer.gain(fmt::format("{}: in strips of {} along `{}`, what earlier strips give comes first.",
                            labels_of(work), recurrence_strip, loop->name));
    return writer.loop(work, strips, LoopKind::serial, [&](const NestWork& strip) {
        const NestWork late = strip.narrowed(id, waiting_in(strip));
        return Block{{inner(strip.only({id}).narrowed(id, early)),
                      writer.loop(late, loop, LoopKind::serial, inner)}};
    });
}

}  // namespace tilewright::core
