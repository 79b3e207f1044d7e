// The search sees each stage once. These account for the stages that `iterate` repeats.
#pragma once

#include <functional>

#include "autoschedule/plan.h"
#include "autoschedule/sizes.h"
#include "machine/machine.h"

namespace tilewright::core {

/// `given`, with a `TileTime` for each step that has no directives and gains by one. `search`
/// gives the best plan that keeps some directives, with the time of one run of each group.
Directives choose_time_tiles(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                             Directives given,
                             const std::function<Plan(const Directives&)>& search);

/// Makes each forecast of such a plan cover all the times that its group runs.
void count_repeats(Plan& plan, const Program& program, const Sizes& sizes);

}  // namespace tilewright::core
