#pragma once

#include <vector>

#include "language.h"

namespace bench {

/// Batcher's odd-even merge sort, as a network of minima and maxima.
inline std::vector<Expr> sorted_by_network(std::vector<Expr> values) {
    const int count = std::ssize(values);
    for (int run = 1; run < count; run *= 2) {
        for (int gap = run; gap > 0; gap /= 2) {
            for (int i = 0; i + gap < count; ++i) {
                const bool starts_pair = (i & gap) == gap % run;
                if (!starts_pair || i / (2 * run) != (i + gap) / (2 * run)) continue;
                const Expr a = values[i], b = values[i + gap];
                values[i] = min(a, b);
                values[i + gap] = max(a, b);
            }
        }
    }
    return values;
}

/// The median of the 5x5 around each pixel of a planar RGB u8 picture. Neighbours share their
/// sorted columns. Once its rows are sorted too, only 13 of a window's values can be the median.
inline Func median_filter(const ImageParam& input) {
    constexpr int side = 5, rank = side * side / 2 + 1;
    const Var x("x"), y("y"), c("c");
    const Func edge = BoundaryConditions::repeat_edge(input);
    const auto sorted_taps = [](const auto& tap) {
        std::vector<Expr> taps;
        for (int i = -side / 2; i <= side / 2; ++i) taps.push_back(tap(i));
        return sorted_by_network(taps);
    };

    Func column("column"), out("median_filter");
    column(x, y, c) = Tuple(sorted_taps([&](int i) -> Expr { return edge(x, y + i, c); }));

    std::vector<Expr> candidates;
    for (int j = 0; j < side; ++j) {
        const auto row = sorted_taps([&](int i) -> Expr { return column(x + i, y, c)[j]; });
        for (int i = 0; i < side; ++i) {
            const int no_greater = (i + 1) * (j + 1), no_less = (side - i) * (side - j);
            if (no_greater <= rank && no_less <= rank) candidates.push_back(row[i]);
        }
    }
    out(x, y, c) = sorted_by_network(candidates)[candidates.size() / 2];
    return out;
}

}  // namespace bench
