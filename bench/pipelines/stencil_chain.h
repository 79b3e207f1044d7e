#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "language.h"

namespace bench {

/// Groups of stages, each through line buffers in 4x4 tiles of a 1536x2560 picture. A longer group
/// would recompute too much around its tiles.
inline void schedule_stencil_chain(std::vector<Func>& stages, const Target& target) {
    constexpr int group = 11;
    const int lanes = target.natural_vector_size<uint16_t>();
    const int length = static_cast<int>(stages.size());
    const Var x("x"), y("y"), xo("xo"), yo("yo"), tile("tile");
    for (int last = length - 1; last >= 0; last -= group) {
        const int halo = 4 * (length - 1 - last);
        const int vectors = ((1536 + halo) / 4 + lanes - 1) / lanes;
        stages[last]
            .compute_root()
            .tile(x, y, xo, yo, x, y, vectors * lanes, (2560 + halo) / 4)
            .fuse(xo, yo, tile)
            .parallel(tile)
            .vectorize(x, lanes);
        for (int i = last - 1; i > last - group && i >= 0; --i) {
            stages[i].store_at(stages[last], tile).compute_at(stages[last], y).vectorize(x, lanes);
        }
    }
}

/// `length` 5x5 stencils in a row, in u16 that wraps.
inline Func stencil_chain(const ImageParam& input, int length, const ByHand& by_hand = {}) {
    const Var x("x"), y("y");
    std::vector<Func> stages;
    Func previous = BoundaryConditions::repeat_edge(input);
    for (int stage = 0; stage < length; ++stage) {
        Expr total = cast<uint16_t>(0);
        for (int j = 1; j <= 5; ++j) {
            for (int i = 1; i <= 5; ++i) total += i * j * previous(x + (i - 3), y + (j - 3));
        }
        previous = stages.emplace_back("stage" + std::to_string(stage));
        previous(x, y) = total;
    }
    if (by_hand) schedule_stencil_chain(stages, *by_hand);
    return stages.back();
}

}  // namespace bench
