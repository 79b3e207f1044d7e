#pragma once

#include <cstdint>
#include <string>

#include "language.h"

namespace bench {

/// Reduces a planar RGB u8 picture to 16 colours by Lloyd's algorithm. The palette starts as
/// pixels from the diagonal. Each iteration moves a colour to the mean of the pixels nearest to it.
inline Func k_means(const ImageParam& input, int iterations) {
    constexpr int colours = 16;
    const Var x("x"), y("y"), c("c"), k("k");
    const auto assign = [&](const std::string& name, const Func& centres) {
        const RDom candidate(0, colours, "candidate");
        Expr distance = 0;
        for (int channel = 0; channel < 3; ++channel) {
            const Expr difference = cast<int>(input(x, y, channel)) - centres(candidate, channel);
            distance += difference * difference;
        }
        Func nearest(name);
        nearest(x, y) = cast<uint8_t>(argmin(distance)[0]);
        return nearest;
    };
    const auto index = [&](const Expr& label) { return clamp(cast<int>(label), 0, colours - 1); };

    Func palette("seeds");
    const auto spread = [&](const Expr& extent) {
        return clamp((2 * k + 1) * extent / (2 * colours), 0, extent - 1);
    };
    palette(k, c) = input(spread(input.width()), spread(input.height()), c);

    const RDom r(0, input.width(), 0, input.height(), "r");
    for (int i = 0; i < iterations; ++i) {
        const std::string suffix = "_" + std::to_string(i);
        const Expr cluster = index(assign("nearest" + suffix, palette)(r.x, r.y));
        Func counts("counts" + suffix), totals("totals" + suffix), means("means" + suffix);
        counts(k) = 0;
        counts(cluster) += 1;
        totals(k, c) = cast<int64_t>(0);
        totals(cluster, c) += cast<int64_t>(input(r.x, r.y, c));
        const Expr mean = (totals(k, c) + counts(k) / 2) / max(counts(k), 1);
        means(k, c) = select(counts(k) > 0, cast<uint8_t>(mean), palette(k, c));
        palette = means;
    }
    Func out("k_means");
    out(x, y, c) = palette(index(assign("nearest", palette)(x, y)), c);
    return out;
}

}  // namespace bench
