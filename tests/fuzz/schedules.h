#pragma once

#include "fuzz/random.h"
#include "program/program.h"
#include "schedule/directive.h"

namespace tilewright::core::fuzz {

/// Directives for `program`, which are nearly always legal.
Directives random_schedule(const Program& program, Random& random);

}  // namespace tilewright::core::fuzz
