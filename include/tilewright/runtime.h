/* The C interface between generated code, its callers and the runtime. Needs no LLVM. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The three structs below have the layout of Halide's, so that buffers pass between the two. */

struct tw_type {
    uint8_t code; /* 0 signed, 1 unsigned, 2 float, 4 bfloat */
    uint8_t bits; /* 1 for bool, which is stored in a byte as 0 or 1 */
    uint16_t lanes;
};

struct tw_dimension {
    int32_t min;
    int32_t extent;
    int32_t stride; /* in elements; may be zero or negative */
    uint32_t flags;
};

struct tw_buffer {
    uint64_t device;
    const void* device_interface;
    uint8_t* host; /* the element at the minimum of every dimension */
    uint64_t flags;
    struct tw_type type;
    int32_t dimensions;
    struct tw_dimension* dim;
    void* padding;
};

/* One iteration of a parallel loop. Returns 0, or a status that stops the pipeline. */
typedef int (*tw_task)(void* closure, int64_t index);

/* Runs `task` for each index in [min, min + extent) on the pool and the calling thread. Returns 0,
 * or the status of a task that failed, once no task is running. Calls may nest, and may come from
 * several threads. */
int tw_parallel_for(tw_task task, void* closure, int64_t min, int64_t extent);

/* How many threads a parallel loop uses: the count that was set, or else TILEWRIGHT_NUM_THREADS,
 * or else HL_NUM_THREADS, or else the CPUs in the affinity mask. */
int tw_thread_count(void);
/* Sets that count, or with 0 unsets it. Returns the count that was in use. */
int tw_set_thread_count(int count);

/* Receives each line that a pipeline prints, with its newline, possibly from several threads. */
typedef void (*tw_print_handler)(void* context, const char* line);
/* Null means standard error. Returns the handler before. */
tw_print_handler tw_set_print_handler(tw_print_handler handler);

/* Scratch memory aligned to 64 bytes, or null. Released blocks are kept and reused, so that a
 * pipeline's second call faults no pages. A block is released by the thread that acquired it, in
 * any order; releasing null does nothing. */
void* tw_scratch_acquire(int64_t bytes);
void tw_scratch_release(void* block);

/* The bytes of scratch that all threads hold, in use or kept for reuse. */
int64_t tw_scratch_held(void);
/* Returns to the system all scratch that is not in use. */
void tw_scratch_trim(void);

#ifdef __cplusplus
}
#endif
