// Copies of what generated code makes of constant inputs, which it keeps from call to call.
//
// Code has a slot for each such array, which starts as null. It looks for a copy with its key, or
// else creates one, fills it and publishes it. Either way it releases the copy when it returns. A
// published copy is never written again, so calls need not wait for each other.
#pragma once

#include <cstdint>

namespace tilewright::runtime {

/// The bits of a buffer's `flags` from this one up are its edition, which is part of each key.
/// Within one edition, a constant input with the same address and shape has the same elements.
constexpr int edition_shift = 8;

/// Frees what a slot holds, once its code can run no more.
void close_slot(void* slot);

}  // namespace tilewright::runtime

extern "C" {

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
