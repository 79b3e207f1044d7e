#pragma once

#include "autoschedule/contraction_cost.h"

namespace tilewright::core {

/// The cheapest blocking whose copies fit the cache, or none if no two axes make an outer product.
/// With `runners_up` there follow, cheapest first, the best that make each choice differently.
std::vector<Blocking> search_blockings(const Contraction& contraction, const Machine& machine,
                                       bool runners_up);

}  // namespace tilewright::core
