#include "scratchpad/tile_sizes.h"

#include <array>
#include <bit>

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {

LinkedSides::LinkedSides(const TileNest& nest, const Resident& resident,
                         std::vector<int> dimensions, int alignment)
    : nest_(nest), dimensions_(std::move(dimensions)) {
    std::unordered_map<Expr, size_t> places;
    for (const TiledAxis& axis : nest.axes) {
        for (const Expr& end : {axis.first, axis.last}) {
            places[end] = values_.size();
            values_.push_back({index_type});
        }
    }
    for (const int d : dimensions_) {
        const Interval& side = resident.demand.box[d];
        axes_ |= axes_in(nest, side);
        extents_.push_back(place_of(side.extent(), places));
        multiples_.push_back(d == resident.channel ? alignment : 1);
        is_plain_ =
            dimensions_.size() == 1 && std::ranges::any_of(nest.axes, [&](const auto& axis) {
                return side.lo == axis.first && side.hi == axis.last;
            });
    }
}

size_t LinkedSides::place_of(const Expr& e, std::unordered_map<Expr, size_t>& places) {
    if (const auto known = places.find(e); known != places.end()) return known->second;
    if (e->op == Op::Likely) return place_of(e[0], places);
    ensure(is_const(e) || !e->args.empty(), "a tile's box depends only on the tile");
    Step step{e->op, e->type, {}};
    for (const Expr& arg : e->args) step.operands.push_back(place_of(arg, places));
    if (!is_const(e)) steps_.emplace_back(values_.size(), std::move(step));
    values_.push_back(e->value());
    return places[e] = values_.size() - 1;
}

SideSizes LinkedSides::measure(std::span<const int64_t> tile) const {
    SideSizes sizes{0, 1, std::vector<int64_t>(dimensions_.size())};
    if (is_plain_) {
        const int a = std::countr_zero(axes_);
        sizes.elements = static_cast<double>(nest_.axes[a].extent);
        sizes.largest[0] = tile[a];
    } else {
        std::vector<Scalar> values = values_;
        add_tiles(tile, axes_, values, sizes);
    }
    for (size_t i = 0; i < multiples_.size(); ++i) {
        sizes.largest[i] = (sizes.largest[i] + multiples_[i] - 1) / multiples_[i] * multiples_[i];
        sizes.room *= static_cast<double>(sizes.largest[i]);
    }
    return sizes;
}

void LinkedSides::add_tiles(std::span<const int64_t> tile, AxisSet left,
                            std::vector<Scalar>& values, SideSizes& sizes) const {
    if (left != 0) {
        const size_t a = std::countr_zero(left);
        const int64_t end = nest_.axes[a].min + nest_.axes[a].extent;
        for (int64_t first = nest_.axes[a].min; first < end; first += tile[a]) {
            values[2 * a].bits = first;
            values[(2 * a) + 1].bits = std::min(first + tile[a], end) - 1;
            add_tiles(tile, left & (left - 1), values, sizes);
        }
        return;
    }
    std::array<Scalar, 3> operands;
    for (const auto& [place, step] : steps_) {
        for (size_t i = 0; i < step.operands.size(); ++i) operands.at(i) = values[step.operands[i]];
        values[place] = apply(step.op, step.type, {operands.data(), step.operands.size()});
    }
    double product = 1;
    for (size_t i = 0; i < extents_.size(); ++i) {
        const int64_t extent = std::max<int64_t>(static_cast<int64_t>(values[extents_[i]].bits), 0);
        sizes.largest[i] = std::max(sizes.largest[i], extent);
        product *= static_cast<double>(extent);
    }
    sizes.elements += product;
}

std::vector<LinkedSides> link_sides(const TileNest& nest, const Resident& resident, int alignment) {
    std::vector<std::pair<AxisSet, std::vector<int>>> sets;
    for (int d = 0; d < std::ssize(resident.demand.box); ++d) {
        std::pair<AxisSet, std::vector<int>> joined{axes_in(nest, resident.demand.box[d]), {d}};
        const AxisSet own = joined.first;
        std::erase_if(sets, [&](const auto& set) {
            if ((set.first & own) == 0 && set.first != own) return false;
            joined.first |= set.first;
            joined.second.insert(joined.second.end(), set.second.begin(), set.second.end());
            return true;
        });
        sets.push_back(std::move(joined));
    }
    std::vector<LinkedSides> linked;
    linked.reserve(sets.size());
    for (auto& [axes, dimensions] : sets)
        linked.emplace_back(nest, resident, std::move(dimensions), alignment);
    return linked;
}

}  // namespace tilewright::core
