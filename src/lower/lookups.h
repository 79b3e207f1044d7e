// A lookup is a load whose coordinates depend on data only through keys. A key is an index whose
// constant range lies within the storage, so the load is safe for every value of each of its keys.
#pragma once

#include <functional>

#include "ir/expr.h"

namespace tilewright::core {

/// A coordinate that is known to lie within `stored`, as a key plus a constant. Nothing if it also
/// moves with a loop, and so may yet be a dense load.
Expr as_key(const Expr& coordinate, const Range& stored);

/// Of a node within the index of a lookup, outside any key.
bool is_key(const Expr& e);

/// A lookup with one key that moves with `lane`, as a choice among the loads for each of its
/// values. Nothing if a gather of `lanes` elements would be faster, or unless `is_regular` takes
/// the loads.
Expr choice_of_rows(const Expr& lookup, const Expr& lane, int lanes,
                    const std::function<bool(const Expr& load)>& is_regular);

}  // namespace tilewright::core
