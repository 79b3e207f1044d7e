#include "driver/planning.h"

#include <fmt/format.h>

#include "machine/machine_description.h"
#include "text/lexer.h"

namespace tilewright::core {

std::optional<Machine> requested_machine(const std::optional<AutoscheduleRequest>& request) {
    if (!request || request->machine.empty()) return std::nullopt;
    return find_machine(request->machine, request->where);
}

std::string describe_guesses(const Sizes& sizes) {
    if (sizes.guesses.empty()) return "";
    std::vector<std::string> parts;
    parts.reserve(sizes.guesses.size());
    for (const auto& [name, extents] : sizes.guesses)
        parts.push_back(fmt::format("{} is {}", quote(name.str(), '`'), fmt::join(extents, " x ")));
    return fmt::format("with no estimates, the schedule assumes that {}",
                       fmt::join(parts, ", and that "));
}

}  // namespace tilewright::core
