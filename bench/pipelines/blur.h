#pragma once

#include "language.h"

namespace bench {

/// A 3x3 box filter in u16. The input is two pixels wider and taller than the output.
inline Func blur(const ImageParam& input) {
    const Var x("x"), y("y");
    Func across("across"), out("blur");
    across(x, y) = (input(x, y) + input(x + 1, y) + input(x + 2, y)) / 3;
    out(x, y) = (across(x, y) + across(x, y + 1) + across(x, y + 2)) / 3;
    return out;
}

}  // namespace bench
