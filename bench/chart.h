#pragma once

#include <string>

#include "summary.h"

namespace bench {

/// An SVG picture. Each division has a bar for each speed-up, the largest first, and then their
/// geometric mean and the lowest. It follows the reader's choice of light or dark.
std::string chart(const Standings& standings);

}  // namespace bench
