#pragma once

#include "fuzz/check.h"

namespace tilewright::core::fuzz {

/// Greedily drops calls, directives and operations, and reduces sizes, while the verdict stays.
Case shrink(Case c, Verdict verdict);

}  // namespace tilewright::core::fuzz
