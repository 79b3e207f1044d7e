#include "autoschedule/lanes.h"

#include <bit>
#include <numeric>

#include "ir/affine.h"

namespace tilewright::core {
namespace {

/// The widest values of a kernel may take this many registers each before they spill.
constexpr int most_registers_per_value = 4;
constexpr int64_t longest_odd_period = 7;
/// A loop body shorter than this many cycles takes two vectors at a time, where rows hold at least
/// `long_row` of them. That halves the loop's overhead, and the stalls of a load that follows a
/// store to an address that looks the same.
constexpr double light_body = 16;
constexpr double long_row = 16;

int widest_vector(const Kernel& kernel, const LaneDemands& demands, const Machine& machine) {
    if (kernel.across || !kernel.transposing_updates.empty())
        return machine.vector_bytes / std::max(demands.widest_bytes, 4);
    const int most = most_registers_per_value * machine.vector_bytes / demands.widest_bytes;
    // Each step of a reduction waits for the last, so several accumulators run side by side.
    if (demands.has_long_reduction) return most;
    return std::min(machine.vector_bytes / demands.narrowest_bytes, most);
}

}  // namespace

void LaneDemands::note_access(Type type) {
    narrowest_bytes = std::min(narrowest_bytes, type.bytes());
    widest_bytes = std::max(widest_bytes, type.bytes());
}

void LaneDemands::note_period(const ReadSite& site) {
    if (!site.lane) return;
    for (const Expr& coordinate : site.read->args) {
        for_each_node(coordinate, [&](const Expr& e) {
            const auto divisor = is_index(e->type) ? constant_divisor(e) : std::nullopt;
            if (!divisor || !uses(e, site.lane->name)) return;
            const int64_t odd = *divisor >> std::countr_zero(static_cast<uint64_t>(*divisor));
            if (odd <= longest_odd_period && std::lcm(period, odd) <= longest_odd_period)
                period = std::lcm(period, odd);
        });
    }
}

void choose_lanes(Kernel& kernel, const LaneDemands& demands, const Machine& machine) {
    const int full = widest_vector(kernel, demands, machine);
    const double row = kernel.along ? kernel.extents[*kernel.along] : 1;
    // A row's interior is shorter than the row, and is scalar if it is shorter than one vector.
    const double room = row <= bare_row ? row : std::max(row / 2, bare_row / 2);
    const int fitting =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min<double>(full, room))));
    kernel.lanes = fitting >= std::min(fewest_lanes, full) ? fitting : 1;
    const double natural = static_cast<double>(machine.vector_bytes) / demands.widest_bytes;
    const double idle = std::clamp(natural / kernel.lanes, 1.0, scalar_penalty(machine));
    kernel.cycles *= idle;
    for (double& shared : kernel.shared) shared *= idle;
    if (kernel.lanes > 1 && demands.period > 1) {
        kernel.lanes = std::max(kernel.lanes / 4, 2) * static_cast<int>(demands.period);
    } else if (kernel.cycles * full < light_body && kernel.lanes == full &&
               row >= long_row * full && kernel.passes == 1 && !kernel.across && !kernel.channels) {
        kernel.lanes *= 2;
    }
    const bool is_wide = kernel.lanes > 2 * natural && demands.period == 1;
    kernel.unrolled_lanes = is_wide ? kernel.lanes / 2 : kernel.lanes;
}

}  // namespace tilewright::core
