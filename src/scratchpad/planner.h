// Plans a program for an accelerator: which stages are fused, and how each layer is cut into tiles.
#pragma once

#include "scratchpad/tile_choice.h"

namespace tilewright::core {

/// The user's choice, for the layer that has a stage, of some sides of its tile or of its outermost
/// loops.
struct Pin {
    Symbol stage;
    std::map<Symbol, int64_t> sizes;
    SourceLocation where;
    std::vector<Symbol> order = {};
};

struct PlannerOptions {
    Objective objective = Objective::traffic;
    bool fuses = true;
    std::vector<Pin> pins = {};
    /// How many runners-up to keep for each layer.
    int alternatives = 0;
};

struct PlannedLayer {
    TileNest nest;
    RankedTiles ranked;
    /// Of the best choice.
    std::vector<Berth> berths = {};

    const TileChoice& best() const { return ranked.choices.front(); }
    /// The stage that it is known by: its last reduction, or else its first stage.
    int title(const StageGraph& graph) const;
};

/// The layers, in the order in which they run. Refuses a stage whose smallest tile does not fit.
std::vector<PlannedLayer> plan_layers(const Network& network, const Accelerator& machine,
                                      const PlannerOptions& options);

}  // namespace tilewright::core
