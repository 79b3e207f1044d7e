#pragma once

#include "lower/statement.h"

namespace tilewright::core {

/// The iterations that a padded loop always runs. Nothing where it runs that many anyway. Refuses a
/// loop that has no constant bound.
std::optional<int> padded_extent(const Loop& loop, const Interval& bounds, const Tiling& tiling,
                                 std::string_view owner);

/// The host's definition, made safe to run where its padded loops are past their bounds.
///
///   for i in [0, min(7, n)]: f(i) = a(i) * 2
/// becomes, if the storage of `f` can grow,
///   for i in [0, 7]: f(i) = select(i <= n, a(min(i, n)), 0) * 2
/// and otherwise
///   for i in [0, 7]: if i <= n: f(i) = a(i) * 2
///
/// A read of a packed copy, or of what a padded producer has written, stays as it is. `staging`
/// learns how far each array has to grow.
Definition pad_definition(const Host& host, const StorageNames& storage, Staging& staging,
                          Lowering& lowering);

}  // namespace tilewright::core
