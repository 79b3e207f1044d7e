#pragma once

#include <cmath>

#include "language.h"

namespace bench {

/// Sharpens the brightness of a planar RGB f32 picture, by subtracting its 7-tap Gaussian blur.
inline Func unsharp(const ImageParam& input, const ByHand& by_hand = {}) {
    const auto weight = [](int offset) {
        const double sigma = 1.5;
        return static_cast<float>(std::exp(-offset * offset / (2 * sigma * sigma)) /
                                  (sigma * std::sqrt(2 * M_PI)));
    };
    const auto gaussian = [&](const auto& tap) {
        Expr sum = weight(0) * tap(0);
        for (int i = 1; i <= 3; ++i) sum = sum + weight(i) * (tap(-i) + tap(i));
        return sum;
    };

    const Var x("x"), y("y"), c("c");
    const Func edge = BoundaryConditions::repeat_edge(input);
    Func grey("grey"), blur_y("blur_y"), blur_x("blur_x"), gain("gain"), out("unsharp");
    grey(x, y) = 0.299f * edge(x, y, 0) + 0.587f * edge(x, y, 1) + 0.114f * edge(x, y, 2);
    blur_y(x, y) = gaussian([&](int i) -> Expr { return grey(x, y + i); });
    blur_x(x, y) = gaussian([&](int i) -> Expr { return blur_y(x + i, y); });
    gain(x, y) = (2 * grey(x, y) - blur_x(x, y)) / grey(x, y);
    out(x, y, c) = gain(x, y) * input(x, y, c);

    if (by_hand) {
        const int lanes = by_hand->natural_vector_size<float>();
        const Var strip("strip");
        out.split(y, strip, y, 32).reorder(x, c, y, strip).parallel(strip).vectorize(x, lanes);
        for (Func lines : {grey, blur_y, gain}) {
            lines.store_at(out, strip).compute_at(out, y).vectorize(x, lanes);
        }
    }
    return out;
}

}  // namespace bench
