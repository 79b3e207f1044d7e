// What is left to schedule within some loops, and the loops that can be put around it.
#pragma once

#include <functional>

#include "affine/assignment.h"
#include "ir/walk.h"

namespace tilewright::core {

/// The instances of an assignment that the loops so far have selected.
struct Piece {
    /// Its place in the text, which also names it in `NestLink`s.
    size_t id = 0;
    Assignment assignment;
    std::optional<Combination> combination;
    /// The iterators that have no loop yet, outermost first.
    std::vector<Expr> free;
    /// Optional: a bool of iterators that selects fewer. The analysis ignores it.
    Expr guard = {};

    bool has_free(const Expr& iterator) const { return std::ranges::count(free, iterator) != 0; }
    bool moves_with(const Expr& iterator) const {
        return uses(assignment.target, iterator->name) || uses(assignment.value, iterator->name);
    }
};

/// Pairs of instances that touch one element, where at least one writes it.
struct NestLink {
    size_t from = 0;
    size_t to = 0;
    Symbol array;
    /// The later one's iterators are primed.
    IntegerSet pairs;
    /// Whether both combine a term into the element in the same way.
    bool combines = false;
    /// Whether they may then run in either order, though not at once.
    bool commutes = false;
};

/// The value of a loop's variable for each piece, by its id.
using Row = std::map<size_t, Expr>;

/// What a loop along a row would do to the links.
struct Carried {
    /// Some would run backwards, so there can be no such loop.
    bool is_backward = false;
    /// Some that must keep their order would cross iterations; some that commute would.
    bool orders = false;
    bool commutes = false;

    bool is_parallel() const { return !orders && !commutes; }
};

struct NestWork {
    std::vector<Piece> pieces;
    /// Between instances in one iteration of the loops so far.
    std::vector<NestLink> links;
    /// What the bounds of those loops imply.
    IntegerSet known;
    int depth = 0;
    bool is_in_parallel = false;
    /// Optional, and set once it is tiled: whether all the tiles together are worth threads.
    Expr is_large = {};
    /// Optional: a free iterator of every piece, whose loop is to be innermost.
    Expr sunk = {};

    const Piece& piece(size_t id) const { return *std::ranges::find(pieces, id, &Piece::id); }
    bool is_tiled() const { return static_cast<bool>(is_large); }
    /// `iterator` for every piece.
    Row row_of(const Expr& iterator) const;
    Carried carried_by(const Row& row) const;
    /// The free iterators that all pieces have, outermost first.
    std::vector<Expr> common() const;

    /// Just these pieces.
    NestWork only(const std::vector<size_t>& ids) const;
    /// Just the instances for which `test` holds of the row's value.
    NestWork where(const Row& row, const std::function<Expr(const Expr&)>& test) const;
    /// Just the instances of one piece that are in a set of its iterators, and all of the others.
    NestWork narrowed(size_t id, const IntegerSet& instances) const;
    /// One piece, with just the links within one iteration of all its other loops.
    NestWork along(const Piece& piece, const Expr& iterator) const;
    /// The values that a row takes.
    IntegerSet::Span span_of(const Row& row, const Expr& var) const;
    /// Gives every piece one more iterator, which counts tiles of `size` along the row.
    void add_tiles(const Row& row, int size, const Expr& iterator);

    /// The pieces in groups that can run one after another, and can be split no further.
    std::vector<std::vector<size_t>> components() const;
};

/// All the instances of all the assignments.
NestWork whole_work(const std::vector<Assignment>& assignments, bool is_strict);

/// Such as "S1 -> S2 on `a`, carried by `i`".
std::vector<std::string> describe_links(const NestWork& work);

}  // namespace tilewright::core
