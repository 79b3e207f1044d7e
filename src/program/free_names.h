#pragma once

#include "program/program.h"

namespace tilewright::core {

/// Gives names that no input, parameter or stage has.
NameSupply free_names(const Program& program);

}  // namespace tilewright::core
