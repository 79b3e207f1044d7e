// The coordinates of the arrays that the user has given no size.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "autoschedule/sizes.h"
#include "program/program.h"

namespace tilewright::core {

struct Region {
    std::vector<int> mins;
    std::vector<int> sizes;

    void add_axis(Estimate axis) {
        mins.push_back(axis.min);
        sizes.push_back(axis.extent);
    }
};

/// One for each input, where it is known.
using InputRegions = std::vector<std::optional<Region>>;

struct GuessedRegion {
    Region region;
    /// As "input `photo`".
    std::string origin;
};

Region from_zero(const std::vector<int>& sizes);
Region region_of(std::span<const tw_dimension> shape);

/// An axis without an estimate is taken from `fallback`, if that has it.
std::optional<Region> estimated_region(const Array& array, const Region& fallback = {});

/// Whether only the updates say where the axis lies, as for the bins of a histogram.
bool follows_updates(const Stage& output, int d);

/// For an output whose size is not given, from the inputs or the estimates. Its updates and its
/// readers may then need more.
std::optional<GuessedRegion> guess_region(const Program& program, const Stage& output,
                                          const InputRegions& inputs);

/// Whether the user insists on the stride of dimension `d`, or of any.
bool constrains_stride(const Array& array, std::optional<int> d = {});

/// Dense, but for the strides that the program insists on, which `needed` has unless it is empty.
/// Nothing if a stride would leave i32.
std::optional<std::vector<tw_dimension>> lay_out_region(const Array& array, const Region& region,
                                                        std::span<const tw_dimension> needed);

/// The sizes of a call, whatever the estimates are.
Sizes actual_sizes(Program program, const Arguments& arguments);

/// Puts in the values, which may be added to while it is in use, and simplifies.
Rewriter evaluator(const ExprMap& values);

/// By node and definition, how many points there are to compute.
std::vector<std::vector<double>> steps_of_definitions(const StageGraph& graph, const Sizes& sizes);

}  // namespace tilewright::core
