#include "frontend/api/editions.h"

#include "runtime/kept.h"

namespace tilewright::detail {

const tw_buffer* StampedBuffers::add(const tw_buffer& buffer, uint64_t edition) {
    tw_buffer& stamped = descriptors_.emplace_front(buffer);
    stamped.flags = edition << runtime::edition_shift;
    return &stamped;
}

uint64_t LastBuffers::edition_of(const InputState& input, const Buffer<const void>& buffer) {
    // The old buffer's owner is released outside the lock.
    Last old;
    const std::scoped_lock lock(mutex_);
    Last& last = last_[&input];
    const void* host = buffer.raw_buffer()->host;
    const uint64_t input_edition = input.edition();
    // Memory without an owner may have been freed, unless the very same Buffer still views it.
    const bool is_held = last.owner || Access::state(last.buffer) == Access::state(buffer);
    if (!is_held || last.host != host || last.input_edition != input_edition)
        old = std::exchange(last,
                            {buffer, buffer.owner(), host, input_edition, runtime::new_edition()});
    return last.edition;
}

}  // namespace tilewright::detail
