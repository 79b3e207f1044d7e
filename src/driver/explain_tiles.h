#pragma once

#include "driver/compilation_steps.h"
#include "driver/explain.h"

namespace tilewright::core {

/// A tile from the middle of a group's root, read from `loops` as `build-loops` leaves them. It is
/// one iteration of the innermost loop that is parallel or has storage of its own.
ExplainedTile typical_tile(const CompilationSteps& steps, const Stmt& loops,
                           const ExplainedGroup& group, const Box& whole);

}  // namespace tilewright::core
