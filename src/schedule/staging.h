// Where `pad`, `pack` and `hoist` may stand, once every stage has its place.
#pragma once

#include "schedule/placement.h"

namespace tilewright::core {

/// The copies that a run makes within its first `depth` loops. Refuses one that would be made
/// before what it copies is computed.
std::vector<Packed::Entry> packs_at(const StageGraph& graph, const Placement& placement, size_t run,
                                    size_t depth);

/// Refuses a padded loop that is shared or has anything placed in it, and a `hoist` with no `pack`.
void check_staging(const StageGraph& graph, const Placement& placement, size_t run);

}  // namespace tilewright::core
