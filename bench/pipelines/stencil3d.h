#pragma once

#include "language.h"

namespace bench {

/// A 7-point stencil on an f32 volume, with its border written as clamps.
inline Func stencil3d(const ImageParam& input) {
    const Var x("x"), y("y"), z("z");
    const auto inside = [&](const Var& v, int dimension) {
        return clamp(v, 1, input.dim(dimension).extent() - 1);
    };

    Func c("clamped"), out("stencil3d");
    c(x, y, z) = input(inside(x, 0), inside(y, 1), inside(z, 2));
    out(x, y, z) = 0.1f * c(x - 1, y, z) + 0.2f * c(x, y - 1, z) + 0.1f * c(x, y, z - 1) +
                   0.2f * c(x + 1, y, z) + 0.2f * c(x, y + 1, z) + 0.2f * c(x, y, z + 1) +
                   0.1f * c(x, y, z);
    return out;
}

}  // namespace bench
