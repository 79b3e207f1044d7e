#pragma once

#include "affine/region.h"
#include "lower/lower.h"

namespace tilewright::core {

/// Flattens and vectorises a scheduled body, by the passes that serve pipelines. Each of the
/// region's arrays becomes a buffer of its own name, which a `Load` indexes from its first element,
/// and a scalar is a buffer of one.
LoopProgram lower_region(const AffineRegion& region, const ScheduledRegion& scheduled,
                         const RegionOptions& options);

}  // namespace tilewright::core
