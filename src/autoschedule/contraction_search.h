#pragma once

#include "autoschedule/contraction_cost.h"

namespace tilewright::core {

/// The cheapest blocking whose copies fit the cache. Nothing if no two axes make an outer product.
std::optional<Blocking> search_blockings(const Contraction& contraction, const Machine& machine);

}  // namespace tilewright::core
