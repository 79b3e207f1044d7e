// What a compiled library tells the runtime about one function. The compiler writes these as lists
// of 64-bit numbers and pointers. A change here needs a new number in `tw_call_1`, since one
// program may link libraries from several releases.
#pragma once

#include "halide/HalideRuntime.h"
#include "tilewright/runtime.h"

namespace tilewright::runtime {

/// The codes of the failures that are no errors.
constexpr int64_t needs_wrapping = 1;
constexpr int64_t query_answered = 2;

struct FailureText {
    /// Halide's.
    int64_t code;
    /// For `format_message`.
    const char* message;
};

/// One loop program. Status `n` is entry `n - 1` of `failures`.
struct Version {
    int (*entry)(const tw_buffer* const* buffers, const uint64_t* parameters, int64_t* report);
    const FailureText* failures;
    int64_t report_size;
};

/// One of the buffers that the loop programs take.
struct BufferSlot {
    /// An input that the library holds. Otherwise `argument` is its place among the arguments.
    const tw_buffer* constant;
    int64_t argument;
    /// The stride of dimension 0 that the scheduled version needs, or 0 for any.
    int64_t inner_stride;
    /// The argument whose coordinates it must have: the first component of its tuple, or itself.
    int64_t like;
};

struct TargetCode {
    /// An `InstructionSet`.
    int64_t instruction_set;
    int64_t buffer_count;
    const BufferSlot* buffers;
    int64_t parameter_count;
    /// The place of each among the arguments.
    const int64_t* parameters;

    Version scheduled;
    /// Takes any strides and any coordinates.
    Version fallback;
    /// The bounds query and its fallback. They have no entry where the target leaves the query out.
    Version query;
    Version wrapping_query;
};

struct Description {
    const halide_filter_metadata_t* metadata;
    /// Whether argument 0 is a pointer for the error handler.
    int64_t has_context;
    int64_t target_count;
    const TargetCode* targets;
};

}  // namespace tilewright::runtime

extern "C" {

/// Each of `arguments` is a buffer, or points to a scalar.
int tw_call_1(const tilewright::runtime::Description* function, void** arguments);

// A library's code calls these in place of the functions without `library_`, so that the handlers
// of HalideRuntime.h take part.
void* tw_library_scratch_acquire(int64_t bytes);
void tw_library_scratch_release(void* block);
void tw_library_scratch_release_all(void** blocks, int64_t count);
void tw_library_print(const char* message, const int64_t* values);
}
