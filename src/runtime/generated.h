// What only generated code calls.
#pragma once

#include <cstdint>

/// Releases each block that a function still holds when it returns.
extern "C" void tw_scratch_release_all(void** blocks, int64_t count);
