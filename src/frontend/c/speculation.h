// The new loops make every access that a test of data guards, whichever way the test goes.
#pragma once

#include "frontend/c/draft.h"

namespace tilewright::core::nests {

/// The parameters at which that could fault, or write what the original does not.
IntegerSet speculation_hazards(const Access& access, const Draft& draft);

}  // namespace tilewright::core::nests
