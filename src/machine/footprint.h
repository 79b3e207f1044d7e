// Footprints in numbers rather than expressions, so that pricing a tile takes microseconds. They
// are estimates, and nothing that must be right depends on them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// The coordinates touched in one dimension of an array: `[scale * v + lo, scale * v + hi]` for
/// each value `v` of the tile's axis `axis`. Without an axis they are `[lo, hi]` wherever the tile
/// is.
struct Reach {
    std::optional<int> axis;
    double scale = 0;
    double lo = 0;
    double hi = 0;

    /// All of the dimension.
    static Reach anywhere();
};

/// A reach for each dimension of an array.
using Footprint = std::vector<Reach>;

/// Each point of a tile touches itself.
Footprint identity_footprint(int rank);

/// The footprint of a `Call` whose coordinates are indices over `axes`. Clamps are ignored, and
/// any other index variable takes all of its range.
Footprint footprint_of(const Expr& read, std::span<const Expr> axes);

/// What `read` touches when its axes range over `reader`.
Footprint compose(const Footprint& read, const Footprint& reader);
Footprint hull(const Footprint& a, const Footprint& b);

/// The elements touched in one dimension, and in all, by a tile with the extents `tile`.
double extent(const Reach& reach, std::span<const double> tile, double whole);
double elements(const Footprint& footprint, std::span<const double> tile,
                std::span<const double> whole);

}  // namespace tilewright::core
