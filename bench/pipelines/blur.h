#pragma once

#include <cstdint>

#include "language.h"

namespace bench {

/// A 3x3 box filter in u16. The input is two pixels wider and taller than the output.
inline Func blur(const ImageParam& input, const ByHand& by_hand = {}) {
    const Var x("x"), y("y");
    Func across("across"), out("blur");
    across(x, y) = (input(x, y) + input(x + 1, y) + input(x + 2, y)) / 3;
    out(x, y) = (across(x, y) + across(x, y + 1) + across(x, y + 2)) / 3;

    if (by_hand) {
        const int lanes = by_hand->natural_vector_size<uint16_t>();
        const Var strip("strip");
        out.split(y, strip, y, 32).parallel(strip).vectorize(x, lanes);
        across.store_at(out, strip).compute_at(out, x).vectorize(x, lanes);
    }
    return out;
}

}  // namespace bench
