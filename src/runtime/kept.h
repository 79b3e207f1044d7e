// Copies of what generated code makes of constant inputs, which it keeps from call to call.
//
// Code has a slot for each such array, which starts as null. It looks for a copy with its key, or
// else creates one, fills it and publishes it. Either way it releases the copy when it returns. A
// published copy is never written again, so calls need not wait for each other.
#pragma once

#include "tilewright/runtime.h"

namespace tilewright::runtime {

/// The bits of a buffer's `flags` from this one up are its edition, which is part of each key.
/// Within one edition, a constant input with the same address and shape has the same elements.
/// Edition 0 promises nothing.
constexpr int edition_shift = 8;

/// Not 0, and never given before.
uint64_t new_edition();

/// Frees what a slot holds, once its code can run no more.
void close_slot(void* slot);

}  // namespace tilewright::runtime

extern "C" {

/// The buffer's edition, or a new one each time if it has none.
uint64_t tw_kept_edition(const tw_buffer* buffer);
/// What a library calls instead. It writes a new edition into the caller's descriptor, so that the
/// same descriptor is known again and a fresh one is not, wherever its elements lie.
uint64_t tw_library_kept_edition(tw_buffer* buffer);

/// The slot's copy if it has this key, or null. All keys of one slot have the same length.
void* tw_kept_find(void** slot, const uint64_t* key, int64_t words);
/// Drops the slot's copy, and gives memory for another, aligned to 64 bytes, or null.
void* tw_kept_create(void** slot, const uint64_t* key, int64_t words, int64_t bytes);
void tw_kept_publish(void** slot, void* copy);
/// Releasing null does nothing.
void tw_kept_release(void* copy);

/// Drops every copy. Those in use are freed when their calls return.
void tw_forget_constants(void);
}
