#pragma once

#include <cstdint>

#include "tilewright/schedule_options.h"

namespace tilewright::core {

/// The bytes of stack that one function's allocations may take, up to and with one of this kind.
/// What the user has asked to have on the stack gets more room.
constexpr int64_t stack_budget(MemoryType memory) {
    return memory == MemoryType::Auto ? 1 << 16 : 1 << 18;
}

}  // namespace tilewright::core
