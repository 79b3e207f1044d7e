// The search for one nest's tiles and the order of their loops.
#pragma once

#include "scratchpad/tile_cost.h"

namespace tilewright::core {

enum class Objective : uint8_t { traffic, time };

/// Lower is better. The second part breaks ties.
using Score = std::pair<double, double>;
Score score_of(const TileCost& cost, const Accelerator& machine, Objective objective);

struct TileQuery {
    Objective objective = Objective::traffic;
    /// Sizes that the user has chosen, by axis.
    std::map<int, int64_t> pins = {};
    /// If there are any: the loops that go outermost, in this order.
    std::vector<int> order = {};
    /// How many choices are wanted.
    size_t count = 1;
    /// Only what scores better than this is of use.
    Score limit = {INFINITY, INFINITY};
};

struct RankedTiles {
    /// Those that fit, best first.
    std::vector<TileChoice> choices;
    /// If each element that is needed moved once.
    double least_bytes = 0;
    /// The smallest that the machine and the pins allow.
    std::vector<int64_t> smallest_tile;
};

RankedTiles rank_tiles(const TileNest& nest, const Accelerator& machine, const TileQuery& query);

}  // namespace tilewright::core
