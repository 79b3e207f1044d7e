#pragma once

#include <optional>

// Each pipeline is written once, and compiled against either library.
#ifdef BENCH_WITH_HALIDE
#include <Halide.h>
#else
#include "tilewright/tilewright.h"
#endif

namespace bench {

#ifdef BENCH_WITH_HALIDE
using namespace Halide;
#else
using namespace tilewright;
#endif

/// The target that a pipeline is to be scheduled for by hand. Without one it has no directives.
using ByHand = std::optional<Target>;

}  // namespace bench
