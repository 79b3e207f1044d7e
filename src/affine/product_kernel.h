// Register tiles and packed operands for a contraction within a loop nest.
#pragma once

#include "affine/nest_writer.h"

namespace tilewright::core {

/// The free iterators of `target(column, row) op= f(column, step) * g(row, step)`.
struct ProductRoles {
    Expr column;
    Expr row;
    Expr step;
    /// The shape of the register tile.
    int lanes = 1;
    int rows = 1;
};

std::optional<ProductRoles> as_product(const NestWork& work, const Piece& piece,
                                       const Machine& machine);

/// The values of the other loops, and of the iterators in `outer`, at which the piece is not some
/// columns and rows by one run of steps.
IntegerSet where_not_a_product(const Piece& piece, const ProductRoles& roles,
                               std::span<const Expr> outer);

/// Runs the only piece of `work`, which has just its three roles free, and at most this many
/// columns and steps. No instance reads what another writes, but for the sums.
Stmt write_product(NestWriter& writer, const NestWork& work, const ProductRoles& roles,
                   int most_columns, int most_steps);

}  // namespace tilewright::core
