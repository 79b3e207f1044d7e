// Which lanes of a vector a guard or a clamp leaves, and the masks that say so.
#pragma once

#include "ir/stmt.h"
#include "machine/machine.h"

namespace tilewright::core {

/// The lanes from `first` to `last`, provided that `when` holds. All three are the same in every
/// lane. Where there are any such lanes, both ends lie within the vector.
struct LaneSpan {
    Expr first;
    Expr last;
    Expr when;

    bool operator==(const LaneSpan&) const = default;
    Expr has_any() const;
};

LaneSpan all_lanes(int width);
LaneSpan common_lanes(const LaneSpan& a, const LaneSpan& b);

/// The lanes in which `condition` is `wanted`, if it is made of bounds on the variable `lane`.
std::optional<LaneSpan> lanes_where(const Expr& condition, bool wanted, const Expr& lane,
                                    int width);

struct UnclampedIndex {
    Expr index;
    /// Where the two agree. Before that span the clamped index is constant, and so it is after.
    LaneSpan span;
};

/// `index` without the min and max around its one use of `lane`. Nothing if it has another form.
std::optional<UnclampedIndex> without_clamps(const Expr& index, const Expr& lane, int width);

/// `span` as a vector of `width` bools.
Expr lane_mask(const LaneSpan& span, int width);

/// Whether masks cost so little that a vector whose lanes all run may as well use them.
inline bool has_free_masks(const Machine& machine) {
    return machine.has_masks(1);
}

/// The bytes of the widest value that differs between the lanes of a vector loop.
int widest_lane_bytes(const For& loop);

/// Whether each access in one vector's loop has a masked form that needs no gather or scatter.
bool masks_cheaply(const For& loop, const Machine& machine);

}  // namespace tilewright::core
