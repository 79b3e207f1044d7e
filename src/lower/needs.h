#pragma once

#include "lower/statement.h"
#include "program/bounds.h"

namespace tilewright::core {

/// Infers the regions that places in the loops need, each within those of the places around it.
class Needs {
public:
    Needs(const StageGraph& graph, Regions whole);

    /// What the loops that `hosts` have still to enter need of the nodes from `first` on. Without
    /// hosts it is what the whole program needs.
    Regions of(const std::vector<Host*>& hosts, int first) const;

    /// `regions` must last until the matching `leave`.
    void enter(const Regions& regions) { around_.push_back(&regions); }
    void leave() { around_.pop_back(); }

private:
    void confine(int stage, Box& region) const;

    const StageGraph& graph_;
    Regions whole_;
    /// For each node, the dimensions that are read at a coordinate that is not quasi-affine.
    std::vector<std::set<size_t>> irregular_;
    /// The regions at each enclosing place, outermost first.
    std::vector<const Regions*> around_;
};

}  // namespace tilewright::core
