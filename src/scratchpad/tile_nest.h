// Stages that share one nest of loops over tiles, and what each tile needs in the scratchpads.
#pragma once

#include "machine/accelerator.h"
#include "scratchpad/network.h"

namespace tilewright::core {

/// A bit for each of a nest's axes.
using AxisSet = uint32_t;

struct TiledAxis {
    Symbol name;
    int64_t min = 0;
    int64_t extent = 1;
    bool is_reduction = false;
    /// The variables that hold the ends of the present tile.
    Expr first;
    Expr last;
};

/// An array of which a tile is kept in a scratchpad.
struct Resident {
    int node = 0;
    /// In terms of the ends of the axes' tiles.
    Demand demand;
    /// Whether it is loaded, and not computed.
    bool is_operand = false;
    /// Whether only the stages after the reduction need it.
    bool is_late = false;
    /// It is loaded or computed again whenever one of these moves, or a loop outside them.
    AxisSet loops = 0;
    int scratchpad = 0;
    /// Of each component, as it is held.
    std::vector<Type> types = {};
    /// The dimension that is aligned.
    int channel = 0;
    double operations_per_element = 0;

    int element_bytes() const;
};

struct TileNest {
    /// In order. The last is the root, which alone is read from outside.
    std::vector<int> stages;
    /// The root's pure axes and then the head's reduction, where they can be split.
    std::vector<TiledAxis> axes = {};
    /// Producers come first, and the root is the last.
    std::vector<Resident> residents = {};
    /// The resident whose update runs a tile of its reduction at a time.
    std::optional<size_t> head = {};
    /// If the root overwrites the head: the root's dimension for each of the head's.
    std::optional<std::vector<int>> in_place = {};
    /// The head's axes that are left whole because they are a window's.
    std::vector<Symbol> windows = {};

    AxisSet reduction_axes() const;
    bool is_root(size_t resident) const { return resident + 1 == residents.size(); }
};

TileNest make_tile_nest(const Network& network, const Accelerator& machine,
                        const std::set<int>& stages);

/// The axes on whose tiles an interval depends.
AxisSet axes_in(const TileNest& nest, const Interval& side);

}  // namespace tilewright::core
