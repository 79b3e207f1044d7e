// Bounds inference. It always walks the stages as the user wrote them, inlined or not, so that no
// schedule needs more of an input than the algorithm does.
//
// A box is empty where a side ends before it starts. Its other sides, and what is inferred from it,
// then mean nothing, but they still shrink when the box does.
#pragma once

#include <map>

#include "program/graph.h"

namespace tilewright::core {

/// A box for some of a graph's nodes.
using Regions = std::map<int, Box>;

/// Whether a box has points.
Expr has_points(const Box& box);
/// Whether each side of `inner` lies within that of `outer`.
Expr contains(const Box& outer, const Box& inner);

/// Widens what is needed of a stage to the bounds that the user has given it.
void apply_bounds(const GraphNode& stage, Box& region);

/// How a stage computes a region of itself. An update may read and write beyond that.
struct Coverage {
    /// For each definition, the values that each of its axes takes.
    std::vector<Box> domains;
    /// For each definition, the elements of the stage that it reads or writes.
    std::vector<Box> touched;

    /// The storage that all of them need.
    Box storage() const;
};

Coverage cover(const StageGraph& graph, int stage, const Box& region);

/// Some of the iterations of one definition.
struct Work {
    int stage = 0;
    int definition = 0;
    Box domain;
};

/// Widens `regions` by what `work` itself reads of the nodes numbered `first` or above.
void add_reads(const StageGraph& graph, const Work& work, int first, Regions& regions);

/// Given the chance to replace what is needed of a stage, before its bounds apply and its reads are
/// derived. What is needed of an output includes its buffer.
using RegionHook = std::function<void(int stage, Box& region)>;

/// What `work` needs of everything numbered `first` or above.
Regions infer_regions(const StageGraph& graph, const std::vector<Work>& work, int first = 0,
                      const RegionHook& hook = {});
/// What filling the outputs' buffers needs of every node that is used.
Regions infer_regions(const StageGraph& graph, const RegionHook& hook = {});

/// For each node, the stage that reads it at a coordinate with no bounds, directly or through
/// other stages. Such a stage can only be inlined. Refuses a program that reads an input so, or a
/// stage that cannot be inlined, or that writes at such a coordinate.
std::vector<std::optional<int>> find_unbounded_readers(const StageGraph& graph);

}  // namespace tilewright::core
