#pragma once

#include "fuzz/draft.h"

namespace tilewright::core::fuzz {

/// Gives any program random directives of every kind.
void write_random_schedule(Draft& draft, Random& random);

}  // namespace tilewright::core::fuzz
