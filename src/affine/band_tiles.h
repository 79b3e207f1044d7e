// Tiles the permutable band that isl finds around some pieces.
#pragma once

#include "affine/nest_writer.h"

namespace tilewright::core {

/// Whether any piece is a contraction.
bool has_product(const NestWork& work, const Machine& machine);

/// Whether the outermost loop orders the pieces and goes over the same elements again, as a loop
/// over time does.
bool repeats_in_time(const NestWork& work);

/// Whether each point waits for a neighbour along every loop, as in dynamic programming.
bool is_one_recurrence(const NestWork& work);

/// Loops over tiles, of which some run at once, and `points` within each. Contractions get register
/// tiles wherever nothing in the tile must precede them. Null where no band has two members.
Stmt tile_band(NestWriter& writer, const NestWork& work, const NestWriter::Inner& points);

}  // namespace tilewright::core
