// What generated code calls where there is no operating system: one thread, and memory from
// `halide_malloc`. A system with threads replaces `tw_parallel_for`, `tw_lock` and `tw_unlock`.
#include "halide/HalideRuntime.h"
#include "runtime/freestanding.h"
#include "runtime/generated.h"
#include "runtime/kept.h"

int tw_serial_for(tw_task task, void* closure, int64_t min, int64_t extent) {
    for (int64_t i = 0; i < extent; ++i) {
        if (const int status = task(closure, min + i)) return status;
    }
    return 0;
}

[[gnu::weak]] int tw_parallel_for(tw_task task, void* closure, int64_t min, int64_t extent) {
    return tw_serial_for(task, closure, min, extent);
}

[[gnu::weak]] void tw_lock(const void* /*address*/) {}
[[gnu::weak]] void tw_unlock(const void* /*address*/) {}

void* tw_scratch_acquire(int64_t bytes) {
    if (bytes < 0 || static_cast<uint64_t>(bytes) > SIZE_MAX / 2) return nullptr;
    return halide_malloc(nullptr, static_cast<size_t>(tilewright::runtime::larger(bytes, 1)));
}

void tw_scratch_release(void* block) {
    if (block != nullptr) halide_free(nullptr, block);
}

void tw_scratch_release_all(void** blocks, int64_t count) {
    for (int64_t i = 0; i < count; ++i) tw_scratch_release(blocks[i]);
}

// Nothing is kept: each call makes its own copies of constant inputs.
uint64_t tw_kept_edition(const tw_buffer* /*buffer*/) {
    return 0;
}

void* tw_kept_find(void** /*slot*/, const uint64_t* /*key*/, int64_t /*words*/) {
    return nullptr;
}

void* tw_kept_create(void** /*slot*/, const uint64_t* /*key*/, int64_t /*words*/, int64_t bytes) {
    return tw_scratch_acquire(bytes);
}

void tw_kept_publish(void** /*slot*/, void* /*copy*/) {}

void tw_kept_release(void* copy) {
    tw_scratch_release(copy);
}
