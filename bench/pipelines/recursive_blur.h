#pragma once

#include <string>

#include "language.h"

namespace bench {

/// Filters each column downwards and then upwards, and swaps x and y.
inline Func blur_and_transpose(const Func& f, const Expr& height, const std::string& name,
                               const ByHand& by_hand) {
    constexpr float gain = 0.1f;
    const Var x("x"), y("y"), c("c");
    const RDom r(1, height - 1, name + "_r");
    const Expr rising = height - 1 - r;

    Func scan(name + "_scan"), out(name);
    scan(x, y, c) = undef<float>();
    scan(x, 0, c) = f(x, 0, c);
    scan(x, r, c) = (1 - gain) * scan(x, r - 1, c) + gain * f(x, r, c);
    scan(x, rising, c) = (1 - gain) * scan(x, rising + 1, c) + gain * scan(x, rising, c);
    out(x, y, c) = scan(y, x, c);

    if (by_hand) {
        // A task scans four vectors of columns, which hides the latency of each step, and
        // transposes them in square blocks.
        const int lanes = by_hand->natural_vector_size<float>();
        const Var xo("xo"), yo("yo"), yi("yi"), task("task");
        out.compute_root()
            .tile(x, y, xo, yo, x, y, lanes, 4 * lanes)
            .split(y, y, yi, lanes)
            .vectorize(x)
            .unroll(yi)
            .fuse(yo, c, task)
            .parallel(task);
        scan.in(out).compute_at(out, y).reorder_storage(y, x, c).vectorize(x).unroll(y);
        scan.compute_at(out, task);
        scan.update(0).vectorize(x, lanes);
        for (const int pass : {1, 2}) scan.update(pass).reorder(x, r).vectorize(x, lanes).unroll(x);
    }
    return out;
}

/// A first-order low-pass filter of a planar RGB f32 picture, run in all four directions.
inline Func recursive_blur(const ImageParam& input, const ByHand& by_hand = {}) {
    const Func columns = blur_and_transpose(input, input.height(), "columns", by_hand);
    return blur_and_transpose(columns, input.width(), "recursive_blur", by_hand);
}

}  // namespace bench
