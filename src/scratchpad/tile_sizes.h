// The exact sizes of an array's tiles, found by evaluating its box at each of them.
#pragma once

#include "scratchpad/tile_nest.h"

namespace tilewright::core {

/// Of some dimensions of an array, over all the tiles of the axes that they depend on.
struct SideSizes {
    /// The sum of their products, which counts each halo as often as it is needed.
    double elements = 0;
    /// The product of the largest, with the channels aligned.
    double room = 0;
    /// For each of the dimensions. Also aligned.
    std::vector<int64_t> largest = {};
};

/// Dimensions of a resident that depend on no axis that its others do.
class LinkedSides {
public:
    LinkedSides(const TileNest& nest, const Resident& resident, std::vector<int> dimensions,
                int alignment);

    AxisSet axes() const { return axes_; }
    const std::vector<int>& dimensions() const { return dimensions_; }
    /// `tile` has a size for each axis of the nest.
    SideSizes measure(std::span<const int64_t> tile) const;

private:
    struct Step {
        Op op;
        Type type;
        std::vector<size_t> operands;
    };

    size_t place_of(const Expr& e, std::unordered_map<Expr, size_t>& places);
    void add_tiles(std::span<const int64_t> tile, AxisSet left, std::vector<Scalar>& values,
                   SideSizes& sizes) const;

    const TileNest& nest_;
    std::vector<int> dimensions_;
    std::vector<int> multiples_;
    AxisSet axes_ = 0;
    /// The ends of each axis, and then the nodes of the extents. Those that vary have a step.
    std::vector<Scalar> values_;
    std::vector<std::pair<size_t, Step>> steps_;
    std::vector<size_t> extents_;
    /// Whether it is one dimension that is just an axis's tile.
    bool is_plain_ = false;
};

std::vector<LinkedSides> link_sides(const TileNest& nest, const Resident& resident, int alignment);

inline int64_t tiles_along(const TiledAxis& axis, int64_t size) {
    return (axis.extent + size - 1) / size;
}

}  // namespace tilewright::core
