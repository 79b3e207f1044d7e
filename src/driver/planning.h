// What surrounds a call of the autoscheduler, and is the same in process and ahead of time.
#pragma once

#include <optional>
#include <string>

#include "autoschedule/sizes.h"
#include "machine/machine.h"
#include "schedule/autoschedule_request.h"

namespace tilewright::core {

/// The machine that `request` names, if it names one.
std::optional<Machine> requested_machine(const std::optional<AutoscheduleRequest>& request);

/// One line that says which sizes were made up. Empty if none were.
std::string describe_guesses(const Sizes& sizes);

}  // namespace tilewright::core
