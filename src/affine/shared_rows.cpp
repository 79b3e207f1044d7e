#include "affine/shared_rows.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// By array: the loop that all the pieces share, and that picks its rows in one that walks it all.
std::map<Symbol, Expr> row_loops(const NestWork& work) {
    const std::vector<Expr> common = work.common();
    std::map<Symbol, Expr> loops;
    for (const Piece& piece : work.pieces) {
        for (const Expr& e : piece.assignment.accesses()) {
            const auto moves = [&](const Expr& iterator) { return uses(e, iterator->name); };
            if (e->args.size() > 1 && std::ranges::all_of(piece.free, moves) &&
                std::ranges::count(common, e->args.back()) != 0)
                loops.emplace(e->name, e->args.back());
        }
    }
    return loops;
}

/// Renames an iterator of one piece, and makes it the piece's next loop.
void lead_with(NestWork& work, size_t id, const Expr& from, const Expr& to) {
    Piece& piece = *std::ranges::find(work.pieces, id, &Piece::id);
    std::erase(piece.free, from);
    piece.free.insert(piece.free.begin(), to);
    if (from == to) return;
    Assignment& one = piece.assignment;
    Rewriter rename = substitution({{from, to}});
    std::ranges::replace(one.iterators, from, to);
    one.target = rename(one.target);
    one.value = rename(one.value);
    if (piece.combination) piece.combination->term = rename(piece.combination->term);
    const std::vector old_name{from};
    const std::vector new_name{to};
    one.domain = one.domain.renamed(old_name, new_name);
    for (NestLink& link : work.links) {
        if (link.from == id) link.pairs = link.pairs.renamed(old_name, new_name);
        if (link.to == id) link.pairs = link.pairs.renamed(primed(old_name), primed(new_name));
    }
}

}  // namespace

std::optional<NestWork> with_shared_rows(const NestWork& work, const std::vector<size_t>& first,
                                         const std::vector<size_t>& second) {
    const NestWork later = work.only(second);
    const std::map<Symbol, Expr> later_loops = row_loops(later);
    for (const auto& [array, loop] : row_loops(work.only(first))) {
        const auto other = later_loops.find(array);
        const auto has_loop = [&](const Piece& piece) { return piece.has_free(loop); };
        if (other == later_loops.end() || std::ranges::any_of(later.pieces, has_loop)) continue;
        NestWork shared = work;
        for (const size_t id : first) lead_with(shared, id, loop, loop);
        for (const size_t id : second) lead_with(shared, id, other->second, loop);
        std::vector<size_t> ids = first;
        ids.insert(ids.end(), second.begin(), second.end());
        const NestWork both = shared.only(ids);
        // Threads sum into copies of vectors alone.
        const auto suits_threads = [&](const NestLink& link) {
            return (link.commutes && both.piece(link.from).assignment.target->args.size() <= 1) ||
                   link.pairs.is_within(IntegerSet(equal(loop, primed(loop))));
        };
        if (std::ranges::all_of(both.links, suits_threads)) return shared;
    }
    return std::nullopt;
}

}  // namespace tilewright::core
