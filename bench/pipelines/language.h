#pragma once

// Each pipeline is written once, and compiled against either library.
#ifdef BENCH_WITH_HALIDE
#include <Halide.h>
namespace bench {
using namespace Halide;
}
#else
#include "tilewright/tilewright.h"
namespace bench {
using namespace tilewright;
}
#endif
