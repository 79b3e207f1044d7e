#pragma once

#include <cstdint>
#include <string>

#include "language.h"

namespace bench {

/// The size of a u8 picture's gradient where it peaks along the gradient's direction, and else 0.
inline Func gradient_ridges(const Func& picture) {
    const Var x("x"), y("y");
    const auto at = [&](int i, int j) { return cast<int16_t>(picture(x + i, y + j)); };
    Func dx("dx"), dy("dy"), size("size"), ridges("ridges");
    dx(x, y) = at(1, -1) - at(-1, -1) + 2 * (at(1, 0) - at(-1, 0)) + at(1, 1) - at(-1, 1);
    dy(x, y) = at(-1, 1) - at(-1, -1) + 2 * (at(0, 1) - at(0, -1)) + at(1, 1) - at(1, -1);
    size(x, y) = abs(dx(x, y)) + abs(dy(x, y));

    // The four directions meet at 22.5 degrees from the axes, whose tangent is about 53 / 128.
    const Expr across = cast<int>(abs(dx(x, y))), down = cast<int>(abs(dy(x, y)));
    const auto peaks = [&](int i, int j) {
        return size(x, y) > size(x - i, y - j) && size(x, y) >= size(x + i, y + j);
    };
    const Expr on_diagonal = select((dx(x, y) ^ dy(x, y)) < 0, peaks(-1, 1), peaks(1, 1));
    const Expr is_ridge = select(128 * down < 53 * across, peaks(1, 0), 128 * across < 53 * down,
                                 peaks(0, 1), on_diagonal);
    ridges(x, y) = select(is_ridge, size(x, y), 0);
    return ridges;
}

/// Canny's edges of a u8 picture, as 255 on 0. Hysteresis follows a weak edge for `reach` pixels
/// from a strong one.
inline Func canny(const ImageParam& input, int reach) {
    constexpr int weak = 80, strong = 160;
    const Var x("x"), y("y");
    const Func edge = BoundaryConditions::repeat_edge(input);

    const auto binomial = [](const auto& tap) {
        return tap(-2) + 4 * tap(-1) + 6 * tap(0) + 4 * tap(1) + tap(2);
    };
    Func blur_y("blur_y"), smooth("smooth");
    blur_y(x, y) = binomial([&](int i) { return cast<uint16_t>(edge(x, y + i)); });
    smooth(x, y) =
        cast<uint8_t>((binomial([&](int i) -> Expr { return blur_y(x + i, y); }) + 128) >> 8);

    const Func ridges = gradient_ridges(smooth);
    Func marked("marked");
    marked(x, y) = cast<uint8_t>(select(ridges(x, y) > strong, 255, 0));
    const RDom r(-1, 3, -1, 3, "r");
    for (int step = 1; step <= reach; ++step) {
        Func grown(step == reach ? "canny" : "grown_" + std::to_string(step));
        grown(x, y) = select(ridges(x, y) > weak, maximum(marked(x + r.x, y + r.y)), 0);
        marked = grown;
    }
    return marked;
}

}  // namespace bench
