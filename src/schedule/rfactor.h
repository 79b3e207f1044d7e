#pragma once

#include "schedule/added_stages.h"

namespace tilewright::core {

/// Carries out an `RFactor` on an update of `stage`, one of `scheduled`'s, and returns the stage of
/// partial results. The update's directives so far are shared out between the two.
///
///   total() += data(r) for r in [0, n)        split(r, ro, ri, 8).rfactor(ro, u)
/// becomes
///   part(u) = 0
///   part(u) += data(min(8u + ri, n - 1)) for ri in [0, 8) where 8u + ri < n
///   total() += part(ro) for ro in [0, (n + 7) / 8)
Stage factor_update(ScheduledProgram& scheduled, Stage& stage, const Directive& directive);

}  // namespace tilewright::core
