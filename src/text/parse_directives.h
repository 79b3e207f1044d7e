#pragma once

#include "text/scope.h"
#include "text/text.h"

namespace tilewright::core {

/// Reads all that follows `schedule` into `source`. The stages of `scope` must be built already.
void parse_schedule(Lexer& lexer, const Scope& scope, Source& source);

}  // namespace tilewright::core
