// What a choice of tiles and of the order of their loops moves, and where its tiles lie.
#pragma once

#include "scratchpad/tile_sizes.h"

namespace tilewright::core {

struct TileCost {
    /// Between main memory and the scratchpads, both ways.
    double bytes = 0;
    double transfers = 0;
    double operations = 0;

    TileCost& operator+=(const TileCost& other);
    double seconds(const Accelerator& machine) const;
};

struct TileChoice {
    /// By axis.
    std::vector<int64_t> tile;
    /// The axes that are split, outermost first.
    std::vector<int> order;
    TileCost cost = {};
};

/// The loops within all that a resident depends on, through which it stays where it is.
AxisSet loops_within(const Resident& resident, std::span<const int> order);

/// What one resident costs. Its box depends on the axes `moving`, and has `elements` in all their
/// tiles together. `counts` are the tiles along each axis.
TileCost price_resident(const TileNest& nest, size_t resident, AxisSet moving, double elements,
                        std::span<const double> counts, AxisSet within);

/// How many of a resident's tiles need room at once: 0 where it overwrites another.
int copies_of(const TileNest& nest, size_t resident, AxisSet split, const Accelerator& machine);

/// A resident's place in its scratchpad.
struct Berth {
    /// By dimension, with the channels aligned.
    std::vector<int64_t> extents;
    int copies = 1;
    /// In bytes, for each component. Its copies follow each other.
    std::vector<int64_t> offsets = {};
    int64_t bytes = 0;
    /// How many different tiles it has.
    double tiles = 1;
    TileCost cost = {};

    int64_t elements() const;
};

/// One for each resident, whether or not they fit.
std::vector<Berth> assign_berths(const TileNest& nest, const TileChoice& choice,
                                 const Accelerator& machine);

/// The bytes in use of each scratchpad.
std::vector<int64_t> occupancy(const TileNest& nest, const std::vector<Berth>& berths,
                               const Accelerator& machine);

}  // namespace tilewright::core
