#pragma once

#include "affine/nest_writer.h"

namespace tilewright::core {

/// Chooses and writes the remaining loops, from the outside in. Pieces are distributed as far as
/// their links allow, and fused again where they share a parallel loop. Contractions and loops over
/// time are tiled. Of the rest, an outer loop goes to threads, and the one that walks memory best
/// goes innermost, in vectors.
Stmt order_loops(NestWriter& writer, const NestWork& work);

}  // namespace tilewright::core
