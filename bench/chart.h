#pragma once

#include <string>

#include "summary.h"

namespace bench {

/// An SVG picture with a bar for each speed-up, the largest first, and one for their geometric
/// mean. It follows the reader's choice of light or dark.
std::string chart(const Standings& standings);

}  // namespace bench
