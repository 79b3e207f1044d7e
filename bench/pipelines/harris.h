#pragma once

#include "language.h"

namespace bench {

/// Harris and Stephens's corner response of a planar RGB f32 picture: Sobel gradients, and their
/// products summed over 3x3. The input is four pixels wider and taller than the output.
inline Func harris(const ImageParam& input, const ByHand& by_hand = {}) {
    const Var x("x"), y("y");
    Func grey("grey"), dx("dx"), dy("dy"), out("harris");
    grey(x, y) = 0.299f * input(x, y, 0) + 0.587f * input(x, y, 1) + 0.114f * input(x, y, 2);

    const auto column = [&](int i) {
        return grey(x + i, y) + 2 * grey(x + i, y + 1) + grey(x + i, y + 2);
    };
    const auto row = [&](int j) {
        return grey(x, y + j) + 2 * grey(x + 1, y + j) + grey(x + 2, y + j);
    };
    dx(x, y) = (column(2) - column(0)) * 0.125f;
    dy(x, y) = (row(2) - row(0)) * 0.125f;

    const auto window = [&](const Func& a, const Func& b) {
        Expr total = a(x, y) * b(x, y);
        for (int i = 1; i < 9; ++i) total += a(x + i % 3, y + i / 3) * b(x + i % 3, y + i / 3);
        return total;
    };
    const Expr xx = window(dx, dx), yy = window(dy, dy), xy = window(dx, dy);
    out(x, y) = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);

    if (by_hand) {
        const int lanes = by_hand->natural_vector_size<float>();
        const Var strip("strip");
        out.split(y, strip, y, 32).parallel(strip).vectorize(x, lanes);
        for (Func lines : {grey, dx, dy}) {
            lines.store_at(out, strip).compute_at(out, y).vectorize(x, lanes);
        }
        dx.compute_with(dy, x);
    }
    return out;
}

}  // namespace bench
