#pragma once

#include <string>

#include "fuzz/draft.h"

namespace tilewright::core::fuzz {

/// A program that repeats a random step, as `.tw` text. Some steps repeat one of their own.
std::string random_iteration(Random& random);

/// Tiles the time of some steps.
void write_time_tiles(Draft& draft, Random& random);

}  // namespace tilewright::core::fuzz
