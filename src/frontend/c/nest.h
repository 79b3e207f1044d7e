// Statements of a C function as an affine region, and what ties that to the function.
#pragma once

#include "affine/region.h"
#include "frontend/c/assumptions.h"

namespace tilewright::core::nests {

struct Nest {
    AffineRegion region;
    Assumptions assumptions;
    /// C expressions, as a `RegionSetting` has them.
    Spellings addresses;
    Spellings values;
};

/// Throws a `Refusal` that points into `statements` if they are not affine.
Nest read_nest(Statements statements, const Function& function, const std::string& path);

}  // namespace tilewright::core::nests
