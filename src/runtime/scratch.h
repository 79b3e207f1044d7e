// Scratch that belongs to no thread.
#pragma once

#include <cstdint>

namespace tilewright::runtime {

/// New memory, aligned to 64 bytes and counted by `tw_scratch_held`, or null.
void* map_scratch(int64_t bytes);
/// Returns it to the system, from any thread.
void unmap_scratch(void* memory);

}  // namespace tilewright::runtime
