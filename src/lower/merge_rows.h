#pragma once

#include "lower/copy_nest.h"

namespace tilewright::core {

/// The same copy, for when `condition` holds.
struct MergedRows {
    Expr condition;
    CopyPlan plan;
};

/// Makes one long row of an input's short ones, where they follow each other in memory as they do
/// in the copy. Only a long row can be transposed in whole blocks.
///
///   for z: for y in [0, 2]: for x in [0, 2]: packed(c, x, y, z) = weights(x, y, z, c)
/// becomes, if the strides of `weights` are 1, 3 and 9,
///   for i: packed(c, i, 0, 0) = weights(i, 0, 0, c)
///
/// Nothing unless the innermost of the outer loops are such rows.
std::optional<MergedRows> merge_rows(const CopyPlan& plan, Lowering& lowering);

}  // namespace tilewright::core
