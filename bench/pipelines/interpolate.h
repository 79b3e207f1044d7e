#pragma once

#include <string>
#include <vector>

#include "language.h"

namespace bench {
namespace interpolate_steps {

constexpr int alpha = 3;
/// This level's edge is repeated. Else the coarsest would need a border of a thousand pixels.
constexpr int bounded_level = 3;

/// Halves x and y, with the weights 1, 2, 1.
inline Func down(const Func& f, const std::string& name) {
    const Var x("x"), y("y"), c("c");
    Func across(name + "_x"), out(name);
    across(x, y, c) = (f(2 * x - 1, y, c) + 2 * f(2 * x, y, c) + f(2 * x + 1, y, c)) * 0.25f;
    out(x, y, c) =
        (across(x, 2 * y - 1, c) + 2 * across(x, 2 * y, c) + across(x, 2 * y + 1, c)) * 0.25f;
    return out;
}

/// Doubles x and y, bilinearly.
inline Func up(const Func& f, const std::string& name) {
    const Var x("x"), y("y"), c("c");
    Func across(name + "_x"), out(name);
    across(x, y, c) = (f(x / 2, y, c) + f((x + 1) / 2, y, c)) * 0.5f;
    out(x, y, c) = (across(x, y / 2, c) + across(x, (y + 1) / 2, c)) * 0.5f;
    return out;
}

}  // namespace interpolate_steps

/// Fills the transparent parts of a planar RGBA f32 picture from ever coarser copies of it, by the
/// pull and push of Gortler, Grzeszczuk, Szeliski and Cohen. The output is RGB.
inline Func interpolate(const ImageParam& input, int levels) {
    using namespace interpolate_steps;
    const Var x("x"), y("y"), c("c");
    const Func edge = BoundaryConditions::repeat_edge(input);
    Func weighted("pulled0");
    weighted(x, y, c) = select(c < alpha, edge(x, y, c) * edge(x, y, alpha), edge(x, y, alpha));

    std::vector<Func> pulled = {weighted};
    for (int level = 1; level < levels; ++level) {
        Func finer = pulled.back();
        if (level - 1 == bounded_level) {
            finer = Func("bounded");
            finer(x, y, c) = pulled.back()(clamp(x, 0, input.width() / (1 << bounded_level)),
                                           clamp(y, 0, input.height() / (1 << bounded_level)), c);
        }
        pulled.push_back(down(finer, "pulled" + std::to_string(level)));
    }

    Func filled = pulled.back();
    for (int level = levels - 2; level >= 0; --level) {
        const std::string n = std::to_string(level);
        const Func& own = pulled[level];
        const Func coarser = up(filled, "enlarged" + n);
        filled = Func("pushed" + n);
        filled(x, y, c) = own(x, y, c) + (1 - own(x, y, alpha)) * coarser(x, y, c);
    }

    Func out("interpolate");
    out(x, y, c) = filled(x, y, c) / filled(x, y, alpha);
    return out;
}

}  // namespace bench
