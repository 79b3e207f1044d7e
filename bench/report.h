#pragma once

#include <string>

#include "contest.h"

namespace bench {

/// A table of the contestants, then the figures of the pipeline. docs/performance.md explains it.
std::string report(const Result& result);

}  // namespace bench
