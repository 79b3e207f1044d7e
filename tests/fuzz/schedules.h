#pragma once

#include "fuzz/random.h"
#include "program/program.h"
#include "schedule/directive.h"

namespace tilewright::core::fuzz {

/// Directives for `program`, which are nearly always legal. With `is_strict`, floats keep their
/// order.
Directives random_schedule(const Program& program, bool is_strict, Random& random);

}  // namespace tilewright::core::fuzz
