#pragma once

#include <string>

#include "fuzz/random.h"

namespace tilewright::core::fuzz {

/// A product, a convolution or a pooling as `.tw` text, with the estimates of a large one. The
/// reduction is the stage `acc`, or else `out` itself. Over small whole numbers and positive
/// infinity, its result does not depend on the order of the terms.
std::string random_contraction(Random& random);

}  // namespace tilewright::core::fuzz
