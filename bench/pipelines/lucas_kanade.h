#pragma once

#include <string>

#include "language.h"

namespace bench {

/// The sums over 7x7 windows of a function of x and y.
inline Func window_sums(const std::string& name, const Var& x, const Var& y, const Expr& value) {
    const RDom r(-3, 7, "r");
    Func term(name + "_term"), column(name + "_column"), window(name);
    term(x, y) = value;
    column(x, y) = sum(term(x, y + r));
    window(x, y) = sum(column(x + r, y));
    return window;
}

/// Lucas and Kanade's optical flow from the first plane of an f32 picture to the second, as planes
/// of x and y. Each iteration warps the second by the flow so far. As in Le Besnerais and
/// Champagnat's FOLKI, it then solves for the whole flow, since adding up steps does not converge.
inline Func lucas_kanade(const ImageParam& input, int iterations) {
    constexpr int farthest = 8;
    // Tikhonov's term, which keeps the equations of a flat window solvable.
    constexpr float damping = 0.01f;
    const Var x("x"), y("y"), c("c");
    const Func frames = BoundaryConditions::repeat_edge(input);

    Func dx("dx"), dy("dy");
    dx(x, y) = 0.5f * (frames(x + 1, y, 0) - frames(x - 1, y, 0));
    dy(x, y) = 0.5f * (frames(x, y + 1, 0) - frames(x, y - 1, 0));
    const Expr xx = window_sums("xx", x, y, dx(x, y) * dx(x, y))(x, y) + damping;
    const Expr xy = window_sums("xy", x, y, dx(x, y) * dy(x, y))(x, y);
    const Expr yy = window_sums("yy", x, y, dy(x, y) * dy(x, y))(x, y) + damping;
    const Expr determinant = xx * yy - xy * xy;
    Func inverse("inverse");
    inverse(x, y) = Tuple(yy / determinant, -xy / determinant, xx / determinant);

    const auto warped = [&](const Expr& u, const Expr& v) {
        const Expr left = x + clamp(cast<int>(floor(u)), -farthest, farthest);
        const Expr top = y + clamp(cast<int>(floor(v)), -farthest, farthest);
        const auto along_x = [&](const Expr& row) {
            return lerp(frames(left, row, 1), frames(left + 1, row, 1), u - floor(u));
        };
        return lerp(along_x(top), along_x(top + 1), v - floor(v));
    };
    const auto limited = [&](const Expr& shift) { return clamp(shift, -farthest, farthest); };

    Expr u, v;
    for (int i = 0; i < iterations; ++i) {
        const std::string suffix = "_" + std::to_string(i);
        Func error("error" + suffix), flow("flow" + suffix);
        error(x, y) = frames(x, y, 0) -
                      (i == 0 ? Expr(frames(x, y, 1)) : warped(u, v) - u * dx(x, y) - v * dy(x, y));
        const Expr ex = window_sums("ex" + suffix, x, y, error(x, y) * dx(x, y))(x, y);
        const Expr ey = window_sums("ey" + suffix, x, y, error(x, y) * dy(x, y))(x, y);
        flow(x, y) = Tuple(limited(inverse(x, y)[0] * ex + inverse(x, y)[1] * ey),
                           limited(inverse(x, y)[1] * ex + inverse(x, y)[2] * ey));
        u = flow(x, y)[0];
        v = flow(x, y)[1];
    }
    Func out("lucas_kanade");
    out(x, y, c) = mux(c, {u, v});
    return out;
}

}  // namespace bench
