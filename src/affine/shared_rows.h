#pragma once

#include "affine/work.h"

namespace tilewright::core {

/// Gives two groups of pieces that walk the rows of one array the same outermost loop over those
/// rows, so that fusing them reads it once. Empty if there is no such array, or if that loop could
/// not be shared among threads.
///
///   for i: for j: x[i] += a[i][j];  for k: for l: y[k] += a[l][k]
/// becomes
///   for i: for j: x[i] += a[i][j];  for i: for k: y[k] += a[i][k]
std::optional<NestWork> with_shared_rows(const NestWork& work, const std::vector<size_t>& first,
                                         const std::vector<size_t>& second);

}  // namespace tilewright::core
