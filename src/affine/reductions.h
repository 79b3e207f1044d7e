// Reductions that run in several lanes or threads at once.
#pragma once

#include "affine/nest_writer.h"

namespace tilewright::core {

/// The last loop of a piece that combines its terms into one element, with a partial result in each
/// lane.
Stmt reduce_in_lanes(NestWriter& writer, const NestWork& work, const Expr& iterator, int lanes);

/// Shares among threads a loop that carries only reductions into scalars or rows. Each thread sums
/// into a copy, and `inner` is given its run of the loop. Null if they cannot all be copied.
Stmt reduce_in_threads(NestWriter& writer, const NestWork& work, const Expr& iterator,
                       const NestWriter::Inner& inner);

}  // namespace tilewright::core
