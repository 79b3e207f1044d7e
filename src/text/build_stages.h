#pragma once

#include <span>

#include "text/scope.h"
#include "text/syntax.h"

namespace tilewright::core {

/// What a file says of one stage.
struct Definition {
    std::vector<Token> axes;
    Syntax value;
};

/// Gives each stage of `scope` its value and type, producers first, and refuses a cycle. There is
/// one definition for each stage.
void build_stages(Scope& scope, std::span<const Definition> definitions);

}  // namespace tilewright::core
