#pragma once

#include "lower/passes.h"

namespace tilewright::core {

/// Splits one vector of updates whose lanes may meet, such as a histogram's. Nothing if `loop` is
/// of another kind.
///
///   for lane vector: h[f(lane)] += g(lane)
/// becomes
///   for lane vector: k[lane] = f(lane);  v[lane] = g(lane)
///   for lane: h[k[lane]] += v[lane]
///
/// Places that come straight from a register arrive out of order. The processor then guesses
/// wrongly which updates meet, and takes four times as long.
Stmt stage_scatter(const For& loop, NameSupply& names);

}  // namespace tilewright::core
