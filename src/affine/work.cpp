#include "affine/work.h"

#include <numeric>
#include <ranges>

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

Expr at_far_end(const Expr& e, const Piece& piece) {
    ExprMap far;
    for (const Expr& iterator : piece.assignment.iterators) far[iterator] = primed(iterator);
    return substitution(std::move(far))(e);
}

void add_links(const Piece& first, const Piece& second, std::vector<NestLink>& links) {
    const Assignment& a = first.assignment;
    const Assignment& b = second.assignment;
    std::vector<std::pair<Expr, Expr>> touches;
    if (a.target->name == b.target->name) touches.emplace_back(a.target, b.target);
    // A read of an assignment's own target makes no pair that its write does not.
    for (const Expr& read : b.reads()) {
        if (read->name == a.target->name && read != b.target) touches.emplace_back(a.target, read);
    }
    for (const Expr& read : a.reads()) {
        if (read->name == b.target->name && read != a.target) touches.emplace_back(read, b.target);
    }
    if (touches.empty()) return;
    const IntegerSet both = a.domain & b.domain.renamed(b.iterators, primed(b.iterators));
    const size_t shared = shared_depth(a, b);
    for (const auto& [early, late] : touches) {
        const bool combines = early == a.target && late == b.target && first.combination &&
                              second.combination &&
                              first.combination->merge() == second.combination->merge();
        IntegerSet pairs = both;
        for (size_t d = 0; d < early->args.size(); ++d)
            pairs = pairs & equal(early[d], at_far_end(late[d], second));
        for (size_t level = 0; level <= shared && !pairs.is_empty(); ++level) {
            const Expr loop = level < shared ? a.iterators[level] : Expr();
            const IntegerSet ordered =
                pairs & (loop ? less(loop, primed(loop)) : truth(first.id < second.id));
            if (!ordered.is_empty())
                links.push_back({first.id, second.id, early->name, ordered, combines,
                                 combines && first.combination->commutes});
            if (loop) pairs = pairs & equal(loop, primed(loop));
        }
    }
}

}  // namespace

Row NestWork::row_of(const Expr& iterator) const {
    Row row;
    for (const Piece& piece : pieces) row[piece.id] = iterator;
    return row;
}

Carried NestWork::carried_by(const Row& row) const {
    Carried carried;
    for (const NestLink& link : links) {
        if (link.commutes && carried.commutes) continue;
        const Expr& early = row.at(link.from);
        const Expr late = at_far_end(row.at(link.to), piece(link.to));
        const auto occurs = [&](const Expr& condition) {
            return !(link.pairs & condition).is_empty();
        };
        if (occurs(less(late, early))) {
            if (!link.commutes) return {true, true, true};
            carried.commutes = true;
        } else if (bool& crosses = link.commutes ? carried.commutes : carried.orders; !crosses) {
            crosses = occurs(less(early, late));
        }
    }
    return carried;
}

std::vector<Expr> NestWork::common() const {
    std::vector<Expr> iterators = pieces.front().free;
    for (const Piece& piece : pieces)
        std::erase_if(iterators, [&](const Expr& iterator) { return !piece.has_free(iterator); });
    return iterators;
}

NestWork NestWork::only(const std::vector<size_t>& ids) const {
    NestWork part = *this;
    const auto is_out = [&](size_t id) { return std::ranges::count(ids, id) == 0; };
    std::erase_if(part.pieces, [&](const Piece& piece) { return is_out(piece.id); });
    std::erase_if(part.links,
                  [&](const NestLink& link) { return is_out(link.from) || is_out(link.to); });
    return part;
}

NestWork NestWork::where(const Row& row, const std::function<Expr(const Expr&)>& test) const {
    NestWork part = *this;
    std::map<size_t, std::pair<IntegerSet, IntegerSet>> ends;
    for (Piece& piece : part.pieces) {
        const Expr& value = row.at(piece.id);
        const IntegerSet near(test(value));
        piece.assignment.domain = piece.assignment.domain & near;
        ends.try_emplace(piece.id, near, IntegerSet(test(at_far_end(value, piece))));
    }
    for (NestLink& link : part.links)
        link.pairs = link.pairs & ends.at(link.from).first & ends.at(link.to).second;
    std::erase_if(part.pieces,
                  [](const Piece& piece) { return piece.assignment.domain.is_empty(); });
    std::erase_if(part.links, [](const NestLink& link) { return link.pairs.is_empty(); });
    return part;
}

NestWork NestWork::narrowed(size_t id, const IntegerSet& instances) const {
    NestWork part = *this;
    Assignment& one = std::ranges::find(part.pieces, id, &Piece::id)->assignment;
    one.domain = one.domain & instances;
    const IntegerSet far = instances.renamed(one.iterators, primed(one.iterators));
    for (NestLink& link : part.links) {
        if (link.from == id) link.pairs = link.pairs & instances;
        if (link.to == id) link.pairs = link.pairs & far;
    }
    std::erase_if(part.links, [](const NestLink& link) { return link.pairs.is_empty(); });
    if (one.domain.is_empty())
        std::erase_if(part.pieces, [&](const Piece& p) { return p.id == id; });
    return part;
}

NestWork NestWork::along(const Piece& piece, const Expr& iterator) const {
    NestWork own = only({piece.id});
    for (NestLink& link : own.links) {
        for (const Expr& other : piece.free) {
            if (other != iterator) link.pairs = link.pairs & equal(other, primed(other));
        }
    }
    return own;
}

IntegerSet::Span NestWork::span_of(const Row& row, const Expr& var) const {
    IntegerSet values(truth(false));
    for (const Piece& piece : pieces) {
        const Assignment& one = piece.assignment;
        values = values | (one.domain & equal(var, row.at(piece.id))).without(one.iterators);
    }
    return values.span_of(var, known);
}

void NestWork::add_tiles(const Row& row, int size, const Expr& iterator) {
    const auto within = [&](const Expr& value, const Expr& tile) {
        return all_of({at_most(tile * size, value), less(value, (tile + 1) * size)});
    };
    for (NestLink& link : links) {
        link.pairs = link.pairs & within(row.at(link.from), iterator) &
                     within(at_far_end(row.at(link.to), piece(link.to)), primed(iterator));
    }
    for (Piece& piece : pieces) {
        piece.assignment.domain = piece.assignment.domain & within(row.at(piece.id), iterator);
        piece.assignment.iterators.push_back(iterator);
    }
}

std::vector<std::vector<size_t>> NestWork::components() const {
    const size_t count = pieces.size();
    const auto place = [&](size_t id) { return &piece(id) - pieces.data(); };
    std::vector reaches(count, std::vector<bool>(count));
    for (const NestLink& link : links) {
        if (!link.commutes) reaches[place(link.from)][place(link.to)] = true;
    }
    for (size_t via = 0; via < count; ++via) {
        reaches[via][via] = true;
        for (size_t from = 0; from < count; ++from) {
            for (size_t to = 0; to < count && reaches[from][via]; ++to)
                reaches[from][to] = reaches[from][to] || reaches[via][to];
        }
    }
    std::vector<std::vector<size_t>> groups;
    std::vector<size_t> left(count);
    std::iota(left.begin(), left.end(), 0);
    while (!left.empty()) {
        const size_t next = *std::ranges::find_if(left, [&](size_t one) {
            return std::ranges::all_of(
                left, [&](size_t other) { return !reaches[other][one] || reaches[one][other]; });
        });
        groups.emplace_back();
        for (const size_t other : left) {
            if (reaches[other][next]) groups.back().push_back(pieces[other].id);
        }
        std::erase_if(left, [&](size_t other) { return static_cast<bool>(reaches[other][next]); });
    }
    return groups;
}

NestWork whole_work(const std::vector<Assignment>& assignments, bool is_strict) {
    NestWork work;
    work.pieces.reserve(assignments.size());
    for (const Assignment& one : assignments)
        work.pieces.push_back(
            {work.pieces.size(), one, as_combination(one, is_strict), one.iterators});
    for (const Piece& first : work.pieces) {
        for (const Piece& second : work.pieces) add_links(first, second, work.links);
    }
    return work;
}

std::vector<std::string> describe_links(const NestWork& work) {
    std::vector<std::string> lines;
    for (const NestLink& link : work.links) {
        const Assignment& a = work.piece(link.from).assignment;
        const Assignment& b = work.piece(link.to).assignment;
        const auto shared = std::span(a.iterators).first(shared_depth(a, b));
        const auto carrier = std::ranges::find_if(shared, [&](const Expr& loop) {
            return (link.pairs & equal(loop, primed(loop))).is_empty();
        });
        std::string line = fmt::format("{} -> {} on `{}`", a.label, b.label, link.array);
        if (carrier != shared.end()) line += fmt::format(", carried by `{}`", (*carrier)->name);
        if (link.commutes) line += ", in any order";
        if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
    }
    return lines;
}

}  // namespace tilewright::core
