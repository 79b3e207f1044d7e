// An address alone cannot tell generated code that it has seen a constant input's elements before,
// since memory is reused. So each call also carries the edition of those elements.
#pragma once

#include <forward_list>

#include "frontend/api/state.h"

namespace tilewright::detail {

/// The descriptors that one call has for its constant inputs.
class StampedBuffers {
public:
    /// Valid for as long as this and `buffer` are.
    const tw_buffer* add(const tw_buffer& buffer, uint64_t edition);

private:
    std::forward_list<tw_buffer> descriptors_;
};

/// The buffer that a pipeline's Callables were last given for each constant input. While it is
/// held, nothing else can be allocated at its address.
class LastBuffers {
public:
    /// The last edition again if `buffer` is sure to be the same memory, and else a new one.
    uint64_t edition_of(const InputState& input, const Buffer<const void>& buffer);

private:
    struct Last {
        Buffer<const void> buffer;
        // As they were, since a Buffer can be changed in place.
        std::shared_ptr<void> owner;
        const void* host = nullptr;

        uint64_t input_edition = 0;
        uint64_t edition = 0;
    };

    core::Mutex mutex_;
    std::map<const InputState*, Last> last_;
};

}  // namespace tilewright::detail
