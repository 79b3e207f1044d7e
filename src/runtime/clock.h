#pragma once

#include <cstdint>
#include <ctime>

namespace tilewright::runtime {

/// Since the system started. It takes no system call.
inline int64_t monotonic_nanoseconds() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * int64_t{1'000'000'000}) + now.tv_nsec;
}

}  // namespace tilewright::runtime
