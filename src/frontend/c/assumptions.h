// What must hold at run time for a draft to mean what its statements do.
#pragma once

#include "frontend/c/draft.h"

namespace tilewright::core::nests {

struct Assumptions {
    /// Of the draft's variables and its objects' addresses. Tested from left to right, no part of
    /// it overflows.
    Expr condition;
    /// One to a line, for `explain`.
    std::vector<std::string> descriptions;
};

/// `body` is the draft's, with its real accesses. Refuses a draft whose assumptions never hold, or
/// that would touch memory which the original may leave alone. May add variables.
Assumptions find_assumptions(Draft& draft, const Stmt& body);

}  // namespace tilewright::core::nests
