#pragma once

#include "ir/stmt.h"

namespace tilewright::core {

/// The body of a loop as a list of vector stores, with what it names written out. Empty if it holds
/// anything else.
std::vector<Store> vector_stores_of(const For& loop);

}  // namespace tilewright::core
