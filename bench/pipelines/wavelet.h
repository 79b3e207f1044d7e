#pragma once

#include <string>

#include "language.h"

namespace bench {

/// One level of the CDF 9/7 wavelet along an axis of `length` samples, by Daubechies and Sweldens's
/// four lifting steps. The low band comes first, and then the high one.
inline Func lifted(const std::string& name, const Func& signal, int axis, const Expr& length) {
    constexpr float predict[] = {-1.586134342f, 0.882911076f};
    constexpr float update[] = {-0.052980119f, 0.443506852f};
    constexpr float gain = 1.230174105f;
    const Var x("x"), y("y");
    const Expr i = axis == 0 ? x : y;
    const auto at = [&](const Func& f, const Expr& k) -> Expr {
        return axis == 0 ? f(k, y) : f(x, k);
    };

    Func low(name + "_even"), high(name + "_odd");
    low(x, y) = at(signal, 2 * i);
    high(x, y) = at(signal, 2 * i + 1);
    for (int step = 0; step < 2; ++step) {
        Func predicted(name + "_high_" + std::to_string(step));
        Func updated(name + "_low_" + std::to_string(step));
        predicted(x, y) = high(x, y) + predict[step] * (low(x, y) + at(low, i + 1));
        updated(x, y) = low(x, y) + update[step] * (at(predicted, i - 1) + predicted(x, y));
        high = predicted;
        low = updated;
    }

    const Expr half = (length + 1) / 2;
    Func bands(name);
    bands(x, y) =
        select(i < half, at(low, min(i, half - 1)) * (1 / gain), at(high, max(i - half, 0)) * gain);
    return bands;
}

/// Transforms a picture, and then its top left quarter in the same way, `levels` times in all.
inline Func subbands(const Func& picture, const Expr& width, const Expr& height, int levels) {
    const std::string suffix = "_" + std::to_string(levels);
    const Func mirrored = BoundaryConditions::mirror_interior(picture, {{0, width}, {0, height}});
    Func bands = lifted("rows" + suffix, lifted("columns" + suffix, mirrored, 1, height), 0, width);
    if (levels == 1) return bands;

    const Var x("x"), y("y");
    const Expr left = (width + 1) / 2, top = (height + 1) / 2;
    const Func coarser = subbands(bands, left, top, levels - 1);
    Func out("wavelet" + suffix);
    out(x, y) =
        select(x < left && y < top, coarser(min(x, left - 1), min(y, top - 1)), bands(x, y));
    return out;
}

/// JPEG 2000's irreversible wavelet transform of an f32 picture, in Mallat's layout.
inline Func wavelet(const ImageParam& input, int levels) {
    const Var x("x"), y("y");
    Func centred("centred");
    centred(x, y) = input(x, y) - 0.5f;
    return subbands(centred, input.width(), input.height(), levels);
}

}  // namespace bench
