#pragma once

#include <string>

#include "fuzz/random.h"

namespace tilewright::core::fuzz {

/// The `.tw` text of a well-typed program, without a schedule.
std::string random_pipeline(Random& random);

}  // namespace tilewright::core::fuzz
