// The `.tw` form of a program and its schedule. What is printed parses back to the same thing.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "program/program.h"
#include "schedule/autoschedule_request.h"
#include "schedule/directive.h"

namespace tilewright::core {

struct Source {
    Program program;
    Directives directives;
    std::optional<AutoscheduleRequest> autoschedule = {};
};

/// Gives a validated program. `file` names the text in locations and errors.
Source parse_text(std::string_view text, const std::string& file);
Source parse_file(const std::string& path);

std::string print_text(const Program& program, const Directives& directives,
                       const std::optional<AutoscheduleRequest>& autoschedule = {});
/// The lines that follow `schedule`. Those of one stage are gathered where order allows.
std::string print_directives(const Directives& directives);
/// The directives of each of those lines. Each applies to what the one before it gives.
std::vector<Directives> gather_chains(const Directives& directives);
/// The name of the stage that it adds, if any. Such a directive ends its line.
std::optional<Symbol> stage_added_by(const Action& action);

}  // namespace tilewright::core
