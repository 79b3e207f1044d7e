#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pipelines/language.h"

namespace bench {

/// A dense array, with its innermost dimension first.
struct Shape {
    Type type;
    std::vector<int> extents;

    /// The dimensions before the channels, if there are any.
    int spatial_rank() const { return std::ssize(extents) - (extents.back() <= 4 ? 1 : 0); }
};

struct Benchmark {
    std::string name;
    std::function<Func(const ImageParam&, const ByHand&)> define;
    Shape input;
    Shape output;
    /// Tilewright's estimates are this many times the true extents. Halide's are always true.
    int overestimate = 1;
    /// Floats agree when they differ by at most this times the larger of 1 and their size.
    float tolerance = 1e-5f;
    /// Integers agree when they differ by at most this. It is for those rounded from floats.
    int integer_tolerance = 0;
    bool has_hand_schedule = true;
    /// The autoscheduler's model was not developed on it, so it shows how well that generalises.
    bool is_held_out = false;
};

/// The benchmarks that `names` lists between spaces or commas, or all if it lists none. With
/// `by_hand`, the choice is among those that have a hand schedule.
std::vector<Benchmark> choose_benchmarks(const std::string& names, bool by_hand = false);

/// With other extents for the output's first dimensions. It keeps the input's margin.
Benchmark resized(Benchmark benchmark, const std::vector<int>& extents);

/// What was measured of a benchmark, unless it failed.
template <typename Figures>
struct Outcome {
    std::string benchmark;
    std::optional<Figures> figures;
    bool is_held_out = false;
};

struct Definition {
    ImageParam input;
    Pipeline pipeline;
};

/// The pipeline, with no directives, and with estimates of `scale` times the true extents.
Definition define(const Benchmark& benchmark, int scale);

/// The pipeline under its hand schedule, with no estimates.
Definition define_by_hand(const Benchmark& benchmark, const Target& target);

}  // namespace bench
