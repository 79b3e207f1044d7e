#pragma once

#include "fuzz/draft.h"

namespace tilewright::core::fuzz {

/// Tries a random `pad`, and `pack`s and `hoist`s, on one definition whose loops are final. Each is
/// tried with this chance.
void stage_operands(Draft& draft, Random& random, const Stage& stage, int definition, int percent);

/// The other arrays that a definition reads directly.
std::vector<Symbol> sources(const Stage& stage, int definition);

}  // namespace tilewright::core::fuzz
