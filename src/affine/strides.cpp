#include "affine/strides.h"

#include "ir/prove.h"
#include "ir/simplify.h"

namespace tilewright::core {

bool is_dense_along(const Expr& element, const Expr& iterator) {
    const auto moves = [&](const Expr& e) { return uses(e, iterator->name); };
    return std::ranges::count_if(element->args, moves) == 1 && moves(element[0]) &&
           (!moves(element[0] - iterator) || !moves(element[0] + iterator));
}

Strides strides_along(const Piece& piece, const Expr& iterator) {
    Strides strides;
    for (const Expr& element : piece.assignment.accesses()) {
        if (!uses(element, iterator->name)) continue;
        const bool jumps = !is_dense_along(element, iterator);
        ++(jumps ? strides.jumping : strides.dense);
        strides.target_jumps |= jumps && element == piece.assignment.target;
    }
    return strides;
}

int lanes_for(const Piece& piece, const Machine& machine) {
    int widest = piece.assignment.target->type.bytes();
    bool has_calls = false;
    for_each_node(piece.assignment.value, [&](const Expr& e) {
        if (!is_index(e->type)) widest = std::max(widest, e->type.bytes());
        has_calls |= e->op == Op::Math;
    });
    return has_calls ? 1 : std::max(machine.vector_bytes / widest, 1);
}

std::optional<double> most_trips(const NestWork& work, const Row& row) {
    const Interval bounds = work.span_of(row, variable(Symbol("#trip"), index_type)).bounds;
    const auto most = largest_extent(bounds.lo, bounds.hi, INT32_MAX / 8);
    return most ? std::optional(static_cast<double>(*most)) : std::nullopt;
}

double expected_trips(const NestWork& work, const Row& row) {
    return most_trips(work, row).value_or(many_trips);
}

Expr access_count(const NestWork& work) {
    constexpr Type count_type = Float(32);
    size_t depth = 0;
    for (const Piece& piece : work.pieces) depth = std::max(depth, piece.free.size());
    Expr total;
    for (const Piece& piece : work.pieces) {
        if (piece.free.size() < depth) continue;
        const NestWork own = work.only({piece.id});
        Expr count = int_constant(count_type, std::ssize(piece.assignment.reads()) + 1);
        for (const Expr& iterator : piece.free) {
            const Interval side =
                own.span_of(own.row_of(iterator), variable(Symbol("#trip"), index_type)).bounds;
            count = build(Op::Mul, count_type, {count, cast(count_type, side.extent())});
        }
        total = total ? build(Op::Add, count_type, {total, count}) : count;
    }
    return total;
}

Expr is_worth_threads(const NestWork& work) {
    // Some 10 microseconds of vectors. Starting OpenMP's threads takes 2 to 5.
    constexpr int least_shared_accesses = 1 << 17;
    return build(Op::Le, Bool(),
                 {int_constant(Float(32), least_shared_accesses), access_count(work)});
}

}  // namespace tilewright::core
