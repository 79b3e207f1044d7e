#pragma once

#include <string>

#include "tilewright/error.h"

namespace tilewright::core {

/// `autoschedule(machine)`: keep the directives, and fill in what they leave open.
struct AutoscheduleRequest {
    /// A built-in name or the path of a TOML file. Empty for this computer.
    std::string machine = {};
    SourceLocation where = {};
};

}  // namespace tilewright::core
