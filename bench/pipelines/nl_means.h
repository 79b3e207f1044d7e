#pragma once

#include "language.h"

namespace bench {

/// Buades, Coll and Morel's non-local means of a planar RGB f32 picture. Each pixel becomes a mean
/// of the 7x7 around it, each weighted by how alike the 7x7 patches around the two are.
inline Func nl_means(const ImageParam& input) {
    constexpr int patch = 7, search = 7;
    // Wide enough that the patches of a random picture have weights that count.
    constexpr float sigma = 0.4f;
    const Var x("x"), y("y"), c("c"), dx("dx"), dy("dy");
    const Func edge = BoundaryConditions::repeat_edge(input);

    Func squared("squared"), distance("distance");
    const RDom channel(0, 3, "channel");
    const Expr difference = edge(x, y, c) - edge(x + dx, y + dy, c);
    squared(x, y, dx, dy, c) = difference * difference;
    distance(x, y, dx, dy) = sum(squared(x, y, dx, dy, channel));

    Func column("column"), patch_distance("patch_distance"), weight("weight");
    const RDom p(-(patch / 2), patch, "p");
    column(x, y, dx, dy) = sum(distance(x, y + p, dx, dy));
    patch_distance(x, y, dx, dy) = sum(column(x + p, y, dx, dy));
    weight(x, y, dx, dy) =
        exp(patch_distance(x, y, dx, dy) * (-1 / (sigma * sigma * patch * patch)));

    // A fourth channel of ones adds up the weights.
    Func with_one("with_one"), total("total"), out("nl_means");
    const RDom s(-(search / 2), search, -(search / 2), search, "s");
    with_one(x, y, c) = mux(c, {edge(x, y, 0), edge(x, y, 1), edge(x, y, 2), 1.0f});
    total(x, y, c) += weight(x, y, s.x, s.y) * with_one(x + s.x, y + s.y, c);
    out(x, y, c) = clamp(total(x, y, c) / total(x, y, 3), 0.0f, 1.0f);
    return out;
}

}  // namespace bench
