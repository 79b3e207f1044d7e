// What generated code calls, beyond the public interface.
#pragma once

#include "tilewright/runtime.h"

extern "C" {

/// `tw_parallel_for`, on the calling thread alone.
int tw_serial_for(tw_task task, void* closure, int64_t min, int64_t extent);

/// Releases each block that a function still holds when it returns.
void tw_scratch_release_all(void** blocks, int64_t count);

/// Prints one line: `message` with its slots filled, as `format_message` does it.
void tw_print(const char* message, const int64_t* values);

/// Excludes the other threads that lock the same address. A thread holds one lock at a time.
void tw_lock(const void* address);
void tw_unlock(const void* address);
}
