#pragma once

#include "language.h"

namespace bench {

/// Chen, Paris and Durand's bilateral filter of an f32 picture. A cell of the grid covers 8x8
/// pixels and a tenth of the range, and holds a sum (c = 0) and a count (c = 1).
inline Func bilateral_grid(const ImageParam& input, const ByHand& by_hand = {}) {
    constexpr int cell = 8;
    constexpr float bins = 10;
    const Var x("x"), y("y"), z("z"), c("c");
    const Func edge = BoundaryConditions::repeat_edge(input);

    Func grid("grid");
    const RDom r(0, cell, 0, cell, "r");
    const Expr sample = clamp(edge(cell * x + r.x - cell / 2, cell * y + r.y - cell / 2), 0.f, 1.f);
    grid(x, y, z, c) = 0.0f;
    // Adding a half instead could be fused with the product, and then choose another bin.
    grid(x, y, cast<int>(round(sample * bins)), c) += select(c == 0, sample, 1.0f);

    const auto binomial = [](const auto& tap) {
        return tap(-2) + 4 * tap(-1) + 6 * tap(0) + 4 * tap(1) + tap(2);
    };
    Func blur_z("blur_z"), blur_x("blur_x"), blur_y("blur_y");
    blur_z(x, y, z, c) = binomial([&](int i) -> Expr { return grid(x, y, z + i, c); });
    blur_x(x, y, z, c) = binomial([&](int i) -> Expr { return blur_z(x + i, y, z, c); });
    blur_y(x, y, z, c) = binomial([&](int i) -> Expr { return blur_x(x, y + i, z, c); });

    const Expr depth = clamp(input(x, y), 0.f, 1.f) * bins;
    const Expr bin = cast<int>(depth);
    const auto along_x = [&](int j, int k) {
        return lerp(blur_y(x / cell, y / cell + j, bin + k, c),
                    blur_y(x / cell + 1, y / cell + j, bin + k, c), cast<float>(x % cell) / cell);
    };
    const auto along_y = [&](int k) {
        return lerp(along_x(0, k), along_x(1, k), cast<float>(y % cell) / cell);
    };
    Func sliced("sliced"), out("bilateral_grid");
    sliced(x, y, c) = lerp(along_y(0), along_y(1), depth - bin);
    out(x, y) = sliced(x, y, 0) / sliced(x, y, 1);

    if (by_hand) {
        const int lanes = by_hand->natural_vector_size<float>();
        blur_z.compute_root().reorder(c, z, x, y).parallel(y).vectorize(x, lanes).unroll(c);
        grid.compute_at(blur_z, y).vectorize(x, lanes);
        grid.update().reorder(c, r.x, r.y, x, y).unroll(c);
        for (Func blurred : {blur_x, blur_y}) {
            blurred.compute_root().reorder(c, x, y, z).parallel(z).vectorize(x, lanes).unroll(c);
        }
        out.parallel(y, 8).vectorize(x, lanes);
    }
    return out;
}

}  // namespace bench
