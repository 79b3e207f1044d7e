#pragma once

#include "ir/stmt.h"

namespace tilewright::core {

/// Whether a loop's body only stores and prefetches.
bool is_straight_line(const Stmt& body);

/// Where a vector or unrolled loop starts if it is whole. It may then take every value that its
/// variable can have, whatever its bounds look like.
Expr first_of_whole(const For& loop);

/// The part of a loop that is away from every border.
struct Interior {
    /// The iterations, within the loop's own. There may be none.
    Expr min;
    Expr max;
    /// The loop's body there, without its clamps.
    Stmt body;
    /// Indices such as `x / 2` repeat their pattern with this period, which divides the loop's
    /// width. A vector's lanes follow a fixed pattern if it starts where `(x + phase) % period` is
    /// 0.
    int64_t period = 1;
    Expr phase;

    /// The last such place at or before `x`.
    Expr in_phase(const Expr& x) const;
};

/// A border is a min or max of an index that moves with the loop and one that does not, or a select
/// with one side marked likely.
Interior find_interior(const For& loop);

/// One scalar loop, counted by `step`, for both borders: it runs all the iterations of `loop` but
/// the `skipped` ones from `start` on.
Stmt border_loop(const For& loop, const Expr& step, const Expr& start, const Expr& skipped);

}  // namespace tilewright::core
