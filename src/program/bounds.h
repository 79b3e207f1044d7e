// Bounds inference. It always walks the stages as the user wrote them, inlined or not, so that no
// schedule needs more of an input than the algorithm does.
#pragma once

#include <map>

#include "program/graph.h"

namespace tilewright::core {

/// A box for some of a graph's nodes.
using Regions = std::map<int, Box>;

/// Widens what is needed of a stage to the bounds that the user has given it.
void apply_bounds(const GraphNode& stage, Box& region);

/// Given the chance to replace what is needed of a stage, before its bounds apply and its reads are
/// derived.
using RegionHook = std::function<void(int stage, Box& region)>;

/// What computing `region` of `stage` needs, of everything numbered `first` or above that is read
/// only on behalf of `stage`. The result includes `stage` itself.
Regions infer_regions(const StageGraph& graph, int stage, const Box& region, int first = 0,
                      const RegionHook& hook = {});

/// The coordinates that the caller's buffer for an input or the output holds.
Box buffer_box(const Array& array);

/// For each node, the stage that reads it at a coordinate with no bounds, directly or through
/// other stages. Such a stage can only be inlined. Refuses a program that reads an input so.
std::vector<std::optional<int>> find_unbounded_readers(const StageGraph& graph);

}  // namespace tilewright::core
