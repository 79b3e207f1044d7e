#pragma once

#include <string_view>
#include <vector>

#include "fuzz/trial.h"

namespace tilewright::core::fuzz {

/// The parts of the language, and the directives, that random trials are meant to reach.
std::vector<std::string_view> all_features();
std::vector<std::string_view> features_of(const Trial& trial);

}  // namespace tilewright::core::fuzz
