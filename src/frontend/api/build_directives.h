#pragma once

#include "frontend/api/naming.h"

namespace tilewright::detail {

/// The recorded directives with the program's names, and each LoopLevel where it is now.
core::Directives build_directives(const Members& members, const Names& names);

}  // namespace tilewright::detail
