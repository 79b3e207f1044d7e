#pragma once

#include "autoschedule/sizes.h"
#include "machine/machine.h"
#include "schedule/directive.h"

namespace tilewright::core {

/// Chooses a schedule. The same graph, sizes and machine always give the same one, and it is valid
/// at every size. It may add stages, so it is for `add_stages`.
Directives autoschedule(const StageGraph& graph, const Sizes& sizes, const Machine& machine);

}  // namespace tilewright::core
