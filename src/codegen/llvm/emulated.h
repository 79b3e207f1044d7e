// Programs that run generated code inside qemu-user.
#pragma once

#include <string>

#include "tilewright/target.h"

namespace tilewright::core {

/// Such as "qemu-hexagon".
const char* emulator_for(const Target& target);

/// Links an object that defines the entry point with the runtime's guest. It needs lld.
std::string link_for_emulator(const std::string& object, const Target& target);

}  // namespace tilewright::core
