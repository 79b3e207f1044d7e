#pragma once

#include "schedule/directive.h"
#include "text/scope.h"

namespace tilewright::core {

/// Reads all that follows `schedule`. The stages of `scope` must be built already.
Directives parse_directives(Lexer& lexer, const Scope& scope);

}  // namespace tilewright::core
