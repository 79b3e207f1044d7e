#pragma once

#include "lower/passes.h"

namespace tilewright::core {

/// Hands the loops of one definition to the affine scheduler, and notes what it decides. Loops that
/// it cannot take, or finds no gain in, come back as they are.
///
///   for y: for x: f(x, y) = f(x - 1, y) + f(x, y - 1)
/// becomes
///   for wave: parallel yo: let xo = wave - yo;  for y in tile yo: for x in tile xo: ...
Stmt skew_loops(const Stmt& loops, const std::string& definition, bool may_thread,
                Lowering& lowering);

}  // namespace tilewright::core
