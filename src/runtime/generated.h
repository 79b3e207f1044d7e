// What only generated code calls.
#pragma once

#include <cstdint>

extern "C" {

/// Releases each block that a function still holds when it returns.
void tw_scratch_release_all(void** blocks, int64_t count);

/// Copies bytes, streaming the whole cache lines of `to`. The caller fences.
void tw_stream_copy(char* to, const char* from, int64_t bytes);
}
