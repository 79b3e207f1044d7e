#pragma once

#include "fuzz/draft.h"

namespace tilewright::core::fuzz {

/// Schedules a `random_contraction` as a person would: a register tile within cache blocks, with
/// padded and packed operands. The terms stay in their order.
void write_register_tiles(Draft& draft, Random& random);

}  // namespace tilewright::core::fuzz
