// What a schedule loses at sizes that it was not made for.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "suite.h"

namespace bench {

inline constexpr std::array trial_names = {"tenth", "ten times", "odd width", "2^n width"};

/// For each trial, the time of the suite's schedule over that of one made for the trial's size.
using Slowdowns = std::array<double, trial_names.size()>;

/// The benchmark at the size of each trial.
std::array<Benchmark, trial_names.size()> trials_of(const Benchmark& benchmark);

/// Checks and times the two schedules of each trial, and prints their times.
Slowdowns measure_cliffs(const Benchmark& benchmark);

std::string cliffs_summary(const std::vector<Outcome<Slowdowns>>& outcomes);

}  // namespace bench
