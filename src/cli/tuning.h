// `tilewright tune`.
#pragma once

#include <string>
#include <string_view>

#include "cli/request.h"
#include "schedule/directive.h"

namespace tilewright::core {

void execute_tune(const Request& request);

/// The seconds in "500ms", "30s", "1.5m" or "1h30m".
double parse_duration(std::string_view text, const SourceLocation& where);

/// The `.tw` text with `directives` for its schedule. Nothing is lost: a schedule that it has
/// becomes a comment.
std::string with_schedule(const std::string& text, const Directives& directives,
                          const std::string& heading);

}  // namespace tilewright::core
