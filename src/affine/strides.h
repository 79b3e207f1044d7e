// How a piece walks memory along each of its iterators.
#pragma once

#include "affine/work.h"

namespace tilewright::core {

/// Accesses that step to the next element, and those that jump.
struct Strides {
    int dense = 0;
    int jumping = 0;
    bool target_jumps = false;
};

bool is_dense_along(const Expr& element, const Expr& iterator);
Strides strides_along(const Piece& piece, const Expr& iterator);

/// The lanes of a vector for all its types. 1 if it has an operation that vectors lack.
int lanes_for(const Piece& piece, const Machine& machine);

/// The most iterations that a row has, where a constant bounds them.
std::optional<double> most_trips(const NestWork& work, const Row& row);
/// That, or else `many_trips`.
double expected_trips(const NestWork& work, const Row& row);
constexpr double many_trips = 1000;

/// A bool of the parameters and the loops so far: whether the work repays starting threads.
Expr is_worth_threads(const NestWork& work);

/// About how many reads and writes the deepest pieces make, as an f32.
Expr access_count(const NestWork& work);

}  // namespace tilewright::core
