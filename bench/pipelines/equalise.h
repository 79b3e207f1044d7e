#pragma once

#include <cstdint>

#include "language.h"

namespace bench {

/// Equalises the histogram of the luma of a planar RGB u8 picture, and keeps its chroma. The colour
/// conversions are BT.601's, with eight bits of fraction.
inline Func equalise(const ImageParam& input, const ByHand& by_hand = {}) {
    const Var x("x"), y("y"), c("c");
    const auto wide = [&](int channel) { return cast<uint16_t>(input(x, y, channel)); };
    Func luma("luma");
    luma(x, y) = cast<uint8_t>((77 * wide(0) + 150 * wide(1) + 29 * wide(2) + 128) >> 8);

    Func row_counts("row_counts"), counts("counts"), running("running"), curve("curve");
    const RDom column(0, input.width(), "column"), row(0, input.height(), "row");
    const RDom level(1, 255, "level");
    row_counts(x, y) = 0;
    row_counts(cast<int>(luma(column, y)), y) += 1;
    counts(x) = 0;
    counts(x) += row_counts(x, row);
    running(x) = counts(0);
    running(level) = running(level - 1) + counts(level);
    curve(x) = cast<int>(cast<int64_t>(running(x)) * 255 / (input.width() * input.height()));

    const Expr before = cast<int>(luma(x, y)), after = curve(before);
    const Expr cr = ((cast<int>(input(x, y, 0)) - before) * 183) >> 8;
    const Expr cb = ((cast<int>(input(x, y, 2)) - before) * 144) >> 8;
    const auto channel = [&](const Expr& chroma) {
        return saturating_cast<uint8_t>(after + (chroma >> 8));
    };
    Func out("equalise");
    out(x, y, c) = mux(c, {channel(359 * cr), channel(-88 * cb - 183 * cr), channel(454 * cb)});

    if (by_hand) {
        const int lanes = by_hand->natural_vector_size<int>();
        // Four rows are counted side by side, so that an increment need not wait for the last.
        Func rows = row_counts.in();
        rows.compute_root().vectorize(x, lanes).parallel(y, 4);
        luma.clone_in(row_counts).compute_at(rows, y).vectorize(x, 2 * lanes);
        row_counts.compute_at(rows, y).vectorize(x, lanes);
        row_counts.update().reorder(y, column).unroll(y);

        const Var xi("xi");
        counts.compute_root().vectorize(x, lanes);
        counts.update().split(x, x, xi, 4 * lanes).reorder(xi, row, x).parallel(x);
        counts.update().vectorize(xi, lanes).unroll(xi);
        running.compute_root();
        curve.compute_root();
        out.bound(c, 0, 3).reorder(c, x, y).unroll(c).parallel(y, 8).vectorize(x, 2 * lanes);
    }
    return out;
}

}  // namespace bench
