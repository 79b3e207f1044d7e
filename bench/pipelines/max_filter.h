#pragma once

#include <bit>

#include "language.h"

namespace bench {

/// The maximum over a disc around each pixel of a planar RGB f32 picture. Each column of the disc
/// is covered by two runs from a table of the maxima of 1, 2, 4, ... rows.
inline Func max_filter(const ImageParam& input, int radius) {
    const int levels = std::bit_width(2u * radius + 1), longest_run = 1 << (levels - 1);
    const Var x("x"), y("y"), c("c"), level("level"), reach("reach");
    const auto run_length = [&](const Expr& k) { return clamp(1 << k, 1, longest_run); };

    // The maximum of the 2^level rows from y on. Past the last row they are all alike.
    Func runs("runs");
    const RDom r(-radius, input.height() + radius, 1, levels - 1, "r");
    runs(x, y, c, level) = BoundaryConditions::repeat_edge(input)(x, y, c);
    runs(x, r.x, c, r.y) =
        max(runs(x, r.x, c, r.y - 1), runs(x, r.x + run_length(r.y - 1), c, r.y - 1));

    // The maximum of the rows from y - reach to y + reach.
    Func level_for("level_for"), column("column");
    level_for(reach) = 31 - count_leading_zeros(2 * reach + 1);
    const Expr k = clamp(level_for(reach), 0, levels - 1);
    column(x, y, c, reach) =
        max(runs(x, y - reach, c, k), runs(x, y + reach + 1 - run_length(k), c, k));

    Func half_height("half_height"), out("max_filter");
    const RDom dy(1, radius, "dy"), dx(-radius, 2 * radius + 1, "dx");
    half_height(x) = sum(select(x * x + dy * dy <= radius * radius, 1, 0));
    out(x, y, c) = maximum(column(x + dx, y, c, clamp(half_height(dx), 0, radius)));
    return out;
}

}  // namespace bench
