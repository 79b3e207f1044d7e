// The coordinates of the arrays that no file gives a size to.
#pragma once

#include <optional>
#include <string>
#include <vector>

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

/// An axis without an estimate is taken from `fallback`, if that has it.
std::optional<Region> estimated_region(const Array& array, const Region& fallback = {});

/// For an output without `--size`. Its updates and its readers may then need more.
GuessedRegion guess_region(const Program& program, const Stage& output, const InputRegions& inputs);

}  // namespace tilewright::core
