#pragma once

#include "language.h"

namespace bench {

/// A 7-point stencil on an f32 volume, with its border written as clamps.
inline Func stencil3d(const ImageParam& input, const ByHand& by_hand = {}) {
    const Var x("x"), y("y"), z("z");
    const auto inside = [&](const Var& v, int dimension) {
        return clamp(v, 1, input.dim(dimension).extent() - 1);
    };

    Func c("clamped"), out("stencil3d");
    c(x, y, z) = input(inside(x, 0), inside(y, 1), inside(z, 2));
    out(x, y, z) = 0.1f * c(x - 1, y, z) + 0.2f * c(x, y - 1, z) + 0.1f * c(x, y, z - 1) +
                   0.2f * c(x + 1, y, z) + 0.2f * c(x, y + 1, z) + 0.2f * c(x, y, z + 1) +
                   0.1f * c(x, y, z);

    if (by_hand) {
        // Halide does not split a loop at a plain clamp, so each element is clamped only once, on
        // its way into a ring of planes.
        const int lanes = by_hand->natural_vector_size<float>();
        const Var slab("slab");
        out.split(y, slab, y, 32).reorder(x, y, z, slab).parallel(slab).vectorize(x, lanes);
        c.store_at(out, slab).compute_at(out, z).fold_storage(z, 4).vectorize(x, lanes);
    }
    return out;
}

}  // namespace bench
