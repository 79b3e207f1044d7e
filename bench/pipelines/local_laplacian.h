#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "language.h"

namespace bench {
namespace laplacian_steps {

constexpr int intensities = 8;
/// Entries of the remapping table from one intensity to the next.
constexpr int table_steps = 256;

/// Halves x and y, with the weights 1, 3, 3, 1.
inline Func down(const Func& f, const std::string& name) {
    const Var x("x"), y("y");
    const auto weighted = [](const auto& tap) {
        return (tap(-1) + 3 * (tap(0) + tap(1)) + tap(2)) * 0.125f;
    };
    Func rows(name + "_y"), out(name);
    rows(x, y, _) = weighted([&](int i) -> Expr { return f(x, 2 * y + i, _); });
    out(x, y, _) = weighted([&](int i) -> Expr { return rows(2 * x + i, y, _); });
    return out;
}

/// Doubles x and y, bilinearly.
inline Func up(const Func& f, const std::string& name) {
    const Var x("x"), y("y");
    const auto weight = [](const Var& v) { return cast<float>(v % 2) * 0.5f + 0.25f; };
    Func across(name + "_x"), out(name);
    across(x, y, _) = lerp(f((x + 1) / 2, y, _), f((x - 1) / 2, y, _), weight(x));
    out(x, y, _) = lerp(across(x, (y + 1) / 2, _), across(x, (y - 1) / 2, _), weight(y));
    return out;
}

/// Each pyramid has its finest level first.
struct Stages {
    Func boost;
    std::vector<Func> grey, remapped, rebuilt;
    Func out;
};

/// One level of the result's Laplacian pyramid: that of the two remapped pictures whose intensities
/// are nearest to the picture's own, blended.
inline Expr blended_detail(const Stages& stages, int level) {
    const Var x("x"), y("y"), k("k");
    const std::string n = std::to_string(level);
    Func detail("detail" + n);
    Expr value = stages.remapped[level](x, y, k);
    if (level + 1 < std::ssize(stages.remapped)) {
        value -= up(stages.remapped[level + 1], "predicted" + n)(x, y, k);
    }
    detail(x, y, k) = value;

    const Expr position = stages.grey[level](x, y) * (intensities - 1);
    const Expr below = clamp(cast<int>(position), 0, intensities - 2);
    return lerp(detail(x, y, below), detail(x, y, below + 1), position - below);
}

/// The large levels are built in parallel, and collapsed through line buffers in strips.
inline void schedule(Stages& stages, const Target& target) {
    constexpr int large_levels = 5;
    const int lanes = target.natural_vector_size<float>();
    const Var x("x"), y("y"), c("c"), strip("strip");
    Func& out = stages.out;
    out.bound(c, 0, 3).reorder(c, x, y).unroll(c).vectorize(x, lanes);
    out.split(y, strip, y, 64).parallel(strip);
    stages.boost.compute_root();
    stages.grey[0].compute_root().parallel(y, 32).vectorize(x, lanes);
    stages.rebuilt[0].compute_at(out, y).vectorize(x, lanes);
    for (int level = 1; level < std::ssize(stages.grey); ++level) {
        Func& remapped = stages.remapped[level];
        const Var k = remapped.args()[2];
        stages.grey[level].compute_root();
        remapped.compute_root();
        if (level >= large_levels) {
            remapped.parallel(k);
            stages.rebuilt[level].compute_root();
            continue;
        }
        stages.grey[level].parallel(y, 32).vectorize(x, lanes);
        remapped.reorder_storage(x, k, y).reorder(k, y).parallel(y, 8).vectorize(x, lanes);
        stages.rebuilt[level].store_at(out, strip).compute_at(out, y);
        stages.rebuilt[level].fold_storage(y, 4).vectorize(x, lanes);
    }
}

}  // namespace laplacian_steps

/// Aubry, Paris, Hasinoff, Kautz and Durand's fast local Laplacian filter, which here boosts the
/// detail of a planar RGB u16 picture.
inline Func local_laplacian(const ImageParam& input, int levels, const ByHand& by_hand = {}) {
    using namespace laplacian_steps;
    const Var x("x"), y("y"), c("c"), k("k");
    Func boost("boost"), colour("colour"), grey("grey0"), remapped("remapped0");
    const Expr distance = cast<float>(x) / table_steps;
    boost(x) = distance * exp(-0.5f * distance * distance) / (intensities - 1);

    // No step up to `grey` rounds, so every compiler reads the same entry of the table.
    colour(x, y, c) = cast<float>(BoundaryConditions::repeat_edge(input)(x, y, c)) * 0x1p-16f;
    grey(x, y) = (77 * colour(x, y, 0) + 150 * colour(x, y, 1) + 29 * colour(x, y, 2)) * 0x1p-8f;
    constexpr int last_entry = (intensities - 1) * table_steps;
    const Expr entry = clamp(cast<int>(grey(x, y) * last_entry), 0, last_entry);
    remapped(x, y, k) = grey(x, y) + boost(entry - table_steps * k);

    Stages stages = {boost, {grey}, {remapped}, {}, Func("local_laplacian")};
    for (int level = 1; level < levels; ++level) {
        const std::string n = std::to_string(level);
        stages.grey.push_back(down(stages.grey.back(), "grey" + n));
        stages.remapped.push_back(down(stages.remapped.back(), "remapped" + n));
    }
    for (int level = levels - 1; level >= 0; --level) {
        const std::string n = std::to_string(level);
        Expr value = blended_detail(stages, level);
        if (level + 1 < levels) value += up(stages.rebuilt.front(), "enlarged" + n)(x, y);
        stages.rebuilt.insert(stages.rebuilt.begin(), Func("rebuilt" + n));
        stages.rebuilt.front()(x, y) = value;
    }

    constexpr float floor = 0.01f;
    const Expr gain = stages.rebuilt[0](x, y) / (grey(x, y) + floor);
    const Expr value = gain * (cast<float>(input(x, y, c)) + floor * 65536);
    stages.out(x, y, c) = cast<uint16_t>(clamp(value, 0.0f, 65535.0f));

    if (by_hand) schedule(stages, *by_hand);
    return stages.out;
}

}  // namespace bench
