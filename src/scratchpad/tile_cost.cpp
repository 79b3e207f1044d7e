#include "scratchpad/tile_cost.h"

#include <bit>
#include <ranges>

namespace tilewright::core {
namespace {

/// More than any scratchpad has, and too little to overflow in a sum.
constexpr double most_berth_elements = 1e15;

double product_over(AxisSet axes, std::span<const double> counts) {
    double product = 1;
    for (; axes != 0; axes &= axes - 1) product *= counts[std::countr_zero(axes)];
    return product;
}

}  // namespace

TileCost& TileCost::operator+=(const TileCost& other) {
    bytes += other.bytes;
    transfers += other.transfers;
    operations += other.operations;
    return *this;
}

double TileCost::seconds(const Accelerator& machine) const {
    const double moving =
        (bytes / machine.dma_gigabytes_per_second) + (transfers * machine.dma_setup_nanoseconds);
    const double computing = operations / machine.operations_per_nanosecond;
    return 1e-9 * (machine.is_double_buffered ? std::max(moving, computing) : moving + computing);
}

AxisSet loops_within(const Resident& resident, std::span<const int> order) {
    AxisSet within = 0;
    for (const int axis : std::views::reverse(order)) {
        if ((resident.loops >> axis & 1) != 0) break;
        within |= AxisSet{1} << axis;
    }
    return within;
}

TileCost price_resident(const TileNest& nest, size_t resident, AxisSet moving, double elements,
                        std::span<const double> counts, AxisSet within) {
    const Resident& own = nest.residents[resident];
    AxisSet repeating = ((AxisSet{1} << counts.size()) - 1) & ~within & ~moving;
    if (own.is_late) repeating &= ~nest.reduction_axes();
    const double repeats = product_over(repeating, counts);
    const bool is_head = resident == nest.head;
    // Partial sums go out after each pass but the last, and come back for the next.
    const double trips = own.is_operand
                             ? repeats
                             : (is_head ? 2 * (repeats - 1) : 0) + (nest.is_root(resident) ? 1 : 0);
    return {trips * elements * own.element_bytes(),
            trips * product_over(moving, counts) * static_cast<double>(own.types.size()),
            own.operations_per_element * elements * (is_head ? 1 : repeats)};
}

int copies_of(const TileNest& nest, size_t resident, AxisSet split, const Accelerator& machine) {
    const Resident& own = nest.residents[resident];
    if (nest.in_place && nest.is_root(resident)) return 0;
    const bool is_moved = own.is_operand || resident == nest.head || nest.is_root(resident);
    return machine.is_double_buffered && is_moved && (own.loops & split) != 0 ? 2 : 1;
}

int64_t Berth::elements() const {
    double product = 1;
    for (const int64_t extent : extents) product *= static_cast<double>(extent);
    return static_cast<int64_t>(std::min(product, most_berth_elements));
}

std::vector<Berth> assign_berths(const TileNest& nest, const TileChoice& choice,
                                 const Accelerator& machine) {
    std::vector<double> counts;
    AxisSet split = 0;
    for (size_t a = 0; a < nest.axes.size(); ++a) {
        counts.push_back(static_cast<double>(tiles_along(nest.axes[a], choice.tile[a])));
        split |= counts.back() > 1 ? AxisSet{1} << a : 0;
    }
    std::vector<Berth> berths;
    for (size_t r = 0; r < nest.residents.size(); ++r) {
        const Resident& resident = nest.residents[r];
        Berth berth{std::vector<int64_t>(resident.demand.box.size()),
                    copies_of(nest, r, split, machine),
                    std::vector<int64_t>(resident.types.size())};
        double elements = 1;
        AxisSet moving = 0;
        for (const LinkedSides& sides : link_sides(nest, resident, machine.alignment)) {
            const SideSizes sizes = sides.measure(choice.tile);
            for (size_t i = 0; i < sizes.largest.size(); ++i)
                berth.extents[sides.dimensions()[i]] = sizes.largest[i];
            elements *= sizes.elements;
            moving |= sides.axes();
        }
        berth.bytes = berth.copies * berth.elements() * resident.element_bytes();
        berth.tiles = product_over(moving, counts);
        berth.cost =
            price_resident(nest, r, moving, elements, counts, loops_within(resident, choice.order));
        berths.push_back(std::move(berth));
    }
    // With the widest elements first, each lies on its own boundary without a gap.
    std::vector<int64_t> used(machine.scratchpads.size());
    for (const int width : {8, 4, 2, 1}) {
        for (size_t r = 0; r < berths.size(); ++r) {
            const Resident& resident = nest.residents[r];
            for (size_t i = 0; i < resident.types.size(); ++i) {
                if (resident.types[i].bytes() != width) continue;
                berths[r].offsets[i] = used[resident.scratchpad];
                used[resident.scratchpad] += berths[r].copies * berths[r].elements() * width;
            }
        }
    }
    return berths;
}

std::vector<int64_t> occupancy(const TileNest& nest, const std::vector<Berth>& berths,
                               const Accelerator& machine) {
    std::vector<int64_t> used(machine.scratchpads.size());
    for (size_t r = 0; r < berths.size(); ++r)
        used[nest.residents[r].scratchpad] += berths[r].bytes;
    return used;
}

}  // namespace tilewright::core
