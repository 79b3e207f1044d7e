// What the emulator's transport and the program inside the emulator say to each other.
#pragma once

#include "runtime/freestanding.h"

namespace tilewright::runtime {

/// The program's files: a socket to the host, and the memory that both map.
constexpr int guest_socket = 0;
constexpr int guest_memory = 3;
/// The largest page of any target.
constexpr uint64_t guest_page = 1 << 16;

struct GuestMessage {
    enum Kind : uint64_t {  // NOLINT(performance-enum-size): both sides must agree on the layout.
        /// An offset and a length of the shared memory. The answer is its address, or 0.
        map,
        /// An address and a length.
        unmap,
        /// The three arguments of `tw_entry`. The answer is its status.
        run,
        answer,
        /// The length of a pattern and the number of its values, both of which follow.
        print,
    };

    Kind kind = answer;
    uint64_t values[3] = {};
};

constexpr uint64_t in_guest_pages(uint64_t bytes) {
    return (bytes + guest_page - 1) / guest_page * guest_page;
}

}  // namespace tilewright::runtime
