// What generated code calls to run stages on the DSP. Each array that those stages share with
// anything else has a number, and is copied only when the side that needs it has a stale copy.
// A failure is remembered, and makes the later calls do nothing.
#pragma once

#include "tilewright/runtime.h"
#include "tilewright/transport.h"

extern "C" {

/// Null if there is no memory. Only the next two accept that, and it counts as a failure.
void* tw_offload_begin(const tw_image* image, int64_t arrays);
void tw_offload_end(void* session);
/// The cause of the failure, or null.
const char* tw_offload_failure(void* session);

/// Says what an array is from now on: one of the caller's buffers, whose elements count unless they
/// are all overwritten, or else new memory.
void tw_offload_bind(void* session, int64_t array, const tw_buffer* buffer, int64_t has_elements);
void tw_offload_renew(void* session, int64_t array, void* memory, int64_t bytes);

/// These bring one side up to date. With `writes`, the other side is then stale.
uint64_t tw_offload_to_dsp(void* session, int64_t array, int64_t writes);
void tw_offload_to_host(void* session, int64_t array, int64_t writes);

/// Gives the status of the DSP's code.
int tw_offload_run(void* session, const uint64_t* parameters, int64_t count, int64_t* report,
                   int64_t report_size);
}
