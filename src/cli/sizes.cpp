#include "cli/sizes.h"

#include <algorithm>

#include "cli/files/shape.h"
#include "cli/options.h"
#include "ir/walk.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Whether only the updates say where the axis lies, as for the bins of a histogram.
bool follows_updates(const Stage& output, int d) {
    return !uses(output.value, output.axes[d]) &&
           std::ranges::any_of(output.updates,
                               [&](const Update& update) { return !output.is_pure(update, d); });
}

std::optional<GuessedRegion> from_inputs(const Program& program, int rank,
                                         const InputRegions& regions) {
    for (const int highest : {rank, max_rank}) {
        for (size_t i = 0; i < regions.size(); ++i) {
            const Array& input = program.inputs[i];
            if (!regions[i] || input.rank() < rank || input.rank() > highest) continue;
            Region region = *regions[i];
            region.mins.resize(rank);
            region.sizes.resize(rank);
            return GuessedRegion{region, fmt::format("input `{}`", input.name)};
        }
    }
    return std::nullopt;
}

GuessedRegion guess_all_axes(const Program& program, const Stage& output, InputRegions inputs) {
    if (const auto found = from_inputs(program, output.rank(), inputs)) return *found;
    if (const auto region = estimated_region(output)) return {*region, "its estimates"};
    // A benchmark makes up the inputs that it is not given.
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (!inputs[i]) inputs[i] = estimated_region(program.inputs[i]);
    }
    if (const auto found = from_inputs(program, output.rank(), inputs)) return *found;
    fail_run(output.where,
             "neither an input nor an estimate gives a size to output `{}`, which is {}\n"
             "  pass one with --size, as in --size {}",
             output.name, describe_declaration(output),
             describe_sizes(std::vector<int>(output.rank(), 64)));
}

}  // namespace

Region from_zero(const std::vector<int>& sizes) {
    return {std::vector<int>(sizes.size()), sizes};
}

std::optional<Region> estimated_region(const Array& array, const Region& fallback) {
    Region region;
    for (size_t d = 0; d < array.axes.size(); ++d) {
        if (array.estimates[d]) {
            region.add_axis(*array.estimates[d]);
        } else if (d < fallback.sizes.size()) {
            region.add_axis({fallback.mins[d], fallback.sizes[d]});
        } else {
            return std::nullopt;
        }
    }
    return region;
}

GuessedRegion guess_region(const Program& program, const Stage& output,
                           const InputRegions& inputs) {
    GuessedRegion guess;
    for (int d = 0; d < output.rank(); ++d) {
        if (follows_updates(output, d)) {
            guess.region.add_axis(output.estimates[d].value_or(Estimate{0, 1}));
            continue;
        }
        const auto [whole, origin] = guess_all_axes(program, output, inputs);
        guess.region.add_axis({whole.mins[d], whole.sizes[d]});
        guess.origin = origin;
    }
    return guess;
}

}  // namespace tilewright::core
