// Bounds on a tile's coordinates that follow where the tile lies. Those of `IntervalAnalysis` take
// all that a remainder or a choice can give, which no scratchpad might hold.
#pragma once

#include "program/bounds.h"

namespace tilewright::core {

/// What `tile` of a pure definition reads. `whole` has constant sides, and holds every tile.
Regions reads_of_tile(const StageGraph& graph, int stage, const Box& tile, const Box& whole);

}  // namespace tilewright::core
