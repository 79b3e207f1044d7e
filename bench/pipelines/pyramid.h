#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "language.h"

namespace bench {
namespace pyramid_steps {

inline Expr wide(const Expr& pixel) {
    return cast<int16_t>(pixel);
}

inline Expr saturate(const Expr& value) {
    return saturating_cast<uint8_t>(value);
}

/// A filter along x, and then along y.
struct Resampled {
    Func across, out;
};

/// Halves each axis, with the weights 1, 2, 1.
inline Resampled down(const Func& f, const std::string& name) {
    const Var x("x"), y("y");
    Func across(name + "_x"), out(name);
    across(x, y) = wide(f(2 * x - 1, y)) + 2 * wide(f(2 * x, y)) + wide(f(2 * x + 1, y));
    const Expr sum = across(x, 2 * y - 1) + 2 * across(x, 2 * y) + across(x, 2 * y + 1);
    out(x, y) = saturate((sum + 8) >> 4);
    return {across, out};
}

/// Doubles each axis, with weight 3 for the nearer sample and 1 for the farther.
inline Resampled up(const Func& f, const std::string& name) {
    const Var x("x"), y("y");
    const auto farther = [](const Expr& v) { return (v >> 1) - 1 + 2 * (v & 1); };
    Func across(name + "_x"), out(name);
    across(x, y) = wide(f(farther(x), y)) + 3 * wide(f(x >> 1, y));
    const Expr sum = across(x, farther(y)) + 3 * across(x, y >> 1);
    out(x, y) = saturate((sum + 8) >> 4);
    return {across, out};
}

/// Computes `level` whole, in parallel strips of rows. Gives the loop over them.
inline Var in_strips(Func& level, const Target& target) {
    const Var x("x"), y("y"), strip("strip");
    level.compute_root().split(y, strip, y, 32).parallel(strip);
    level.vectorize(x, target.natural_vector_size<uint8_t>());
    return strip;
}

inline void schedule_down(Resampled& reduced, const Target& target) {
    const Var x("x"), y("y"), strip = in_strips(reduced.out, target);
    reduced.across.store_at(reduced.out, strip).compute_at(reduced.out, y);
    reduced.across.vectorize(x, target.natural_vector_size<int16_t>());
}

/// Even and odd columns are computed apart, which makes their loads dense.
inline void schedule_up(Func& rebuilt, const std::vector<Func>& widened, const Target& target) {
    const Var x("x"), parity("parity"), strip = in_strips(rebuilt, target);
    for (Func across : widened) {
        across.compute_at(rebuilt, strip).align_bounds(x, 2);
        across.split(x, x, parity, 2, TailStrategy::RoundUp).unroll(parity);
        across.vectorize(x, target.natural_vector_size<int16_t>(), TailStrategy::RoundUp);
    }
}

}  // namespace pyramid_steps

/// Splits a u8 picture into a Laplacian pyramid by halving it `depth` times, adds 25 to the
/// coarsest level, and rebuilds it.
inline Func pyramid(const ImageParam& input, int depth, const ByHand& by_hand = {}) {
    using namespace pyramid_steps;
    const Var x("x"), y("y");

    std::vector<Func> gaussian = {BoundaryConditions::repeat_edge(input)};
    for (int level = 1; level <= depth; ++level) {
        Resampled reduced = down(gaussian.back(), "reduced" + std::to_string(level));
        if (by_hand) schedule_down(reduced, *by_hand);
        gaussian.push_back(reduced.out);
    }

    Func coarser("brightened");
    coarser(x, y) = saturate(wide(gaussian[depth](x, y)) + 25);

    for (int level = depth - 1; level >= 0; --level) {
        const std::string n = std::to_string(level);
        const Resampled predicted = up(gaussian[level + 1], "predicted" + n);
        const Resampled enlarged = up(coarser, "enlarged" + n);
        Func detail("detail" + n), rebuilt("rebuilt" + n);
        detail(x, y) = saturate(wide(gaussian[level](x, y)) - wide(predicted.out(x, y)) + 128);
        rebuilt(x, y) = saturate(wide(enlarged.out(x, y)) + wide(detail(x, y)) - 128);
        if (by_hand) schedule_up(rebuilt, {predicted.across, enlarged.across}, *by_hand);
        coarser = rebuilt;
    }
    return coarser;
}

}  // namespace bench
