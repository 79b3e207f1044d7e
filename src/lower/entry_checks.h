#pragma once

#include "lower/passes.h"
#include "program/bounds.h"

namespace tilewright::core {

struct Entry {
    /// Defines the regions, and stops unless every index fits and every input is large enough.
    std::vector<Stmt> stmts;
    /// All that the output needs of each stage and input.
    Regions regions;
};

/// What runs before any loop. It assumes that the output is not empty.
Entry check_on_entry(Lowering& lowering);

}  // namespace tilewright::core
