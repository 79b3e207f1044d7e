// Ways to free a loop that carries a dependence. Each gives null where it does not apply.
#pragma once

#include "affine/nest_writer.h"

namespace tilewright::core {

/// Where both of a piece's loops carry a recurrence, the points on a diagonal do not.
Stmt along_diagonals(NestWriter& writer, const NestWork& work, const NestWriter::Inner& inner);

/// An outer loop's value, such that the iterations before it are independent, and so are those
/// after it.
Expr pivot_of(const NestWork& work, const Expr& loop);

/// The iterations before the pivot, at it, and after it.
Stmt split_at_pivot(NestWriter& writer, const NestWork& work, const Expr& loop,
                    const NestWriter::Inner& inner);

/// Where each element sums over those before it, down a column, each finished element is instead
/// added to all those after it, along a row.
Stmt push_forward(NestWriter& writer, const NestWork& work, const NestWriter::Inner& inner);

/// In a strip of such sums, the terms that come from earlier strips are independent.
Stmt in_strips(NestWriter& writer, NestWork work, const Expr& loop, const NestWriter::Inner& inner);

}  // namespace tilewright::core
