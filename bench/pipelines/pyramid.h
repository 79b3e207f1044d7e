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

/// Halves each axis, with the weights 1, 2, 1.
inline Func down(const Func& f, const std::string& name) {
    const Var x("x"), y("y");
    Func across(name + "_x"), out(name);
    across(x, y) = wide(f(2 * x - 1, y)) + 2 * wide(f(2 * x, y)) + wide(f(2 * x + 1, y));
    const Expr sum = across(x, 2 * y - 1) + 2 * across(x, 2 * y) + across(x, 2 * y + 1);
    out(x, y) = saturate((sum + 8) >> 4);
    return out;
}

/// Doubles each axis, with weight 3 for the nearer sample and 1 for the farther.
inline Func up(const Func& f, const std::string& name) {
    const Var x("x"), y("y");
    const auto farther = [](const Expr& v) { return (v >> 1) - 1 + 2 * (v & 1); };
    Func across(name + "_x"), out(name);
    across(x, y) = wide(f(farther(x), y)) + 3 * wide(f(x >> 1, y));
    const Expr sum = across(x, farther(y)) + 3 * across(x, y >> 1);
    out(x, y) = saturate((sum + 8) >> 4);
    return out;
}

}  // namespace pyramid_steps

/// Splits a u8 picture into a Laplacian pyramid by halving it `depth` times, adds 25 to the
/// coarsest level, and rebuilds it.
inline Func pyramid(const ImageParam& input, int depth) {
    using namespace pyramid_steps;
    const Var x("x"), y("y");

    std::vector<Func> gaussian = {BoundaryConditions::repeat_edge(input)};
    for (int level = 1; level <= depth; ++level) {
        gaussian.push_back(down(gaussian.back(), "reduced" + std::to_string(level)));
    }

    Func coarser("brightened");
    coarser(x, y) = saturate(wide(gaussian[depth](x, y)) + 25);

    for (int level = depth - 1; level >= 0; --level) {
        const std::string n = std::to_string(level);
        const Func predicted = up(gaussian[level + 1], "predicted" + n);
        const Func enlarged = up(coarser, "enlarged" + n);
        Func detail("detail" + n), rebuilt("rebuilt" + n);
        detail(x, y) = saturate(wide(gaussian[level](x, y)) - wide(predicted(x, y)) + 128);
        rebuilt(x, y) = saturate(wide(enlarged(x, y)) + wide(detail(x, y)) - 128);
        coarser = rebuilt;
    }
    return coarser;
}

}  // namespace bench
