#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>

#include "runtime/clock.h"

namespace tilewright::runtime {

/// Lets threads wait for a condition on sequentially consistent atomics. Whoever makes the
/// condition true then calls `notify`, which is one load while nobody sleeps.
class alignas(64) Event {
public:
    /// May return early, so call it in a loop.
    template <typename Condition>
    void wait(Condition holds) {
        if (spin(holds)) return;
        sleepers_.fetch_add(1);
        const uint32_t seen = epoch_.load();
        if (!holds()) syscall(SYS_futex, &epoch_, FUTEX_WAIT_PRIVATE, seen, nullptr);
        sleepers_.fetch_sub(1);
    }

    void notify(int threads = INT_MAX) {
        if (sleepers_.load() == 0) return;
        epoch_.fetch_add(1);
        syscall(SYS_futex, &epoch_, FUTEX_WAKE_PRIVATE, threads);
    }

private:
    /// About what it costs to put a thread to sleep and wake it on an idle core.
    static constexpr int64_t spin_nanoseconds = 50'000;
    static constexpr int polls_per_clock_read = 32;

    static void relax() {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        asm volatile("yield");
#endif
    }

    template <typename Condition>
    static bool spin(Condition holds) {
        if (holds()) return true;
        const int64_t deadline = monotonic_nanoseconds() + spin_nanoseconds;
        do {
            for (int poll = 0; poll < polls_per_clock_read; ++poll) {
                if (holds()) return true;
                relax();
            }
        } while (monotonic_nanoseconds() < deadline);
        return false;
    }

    std::atomic<uint32_t> epoch_ = 0;
    std::atomic<uint32_t> sleepers_ = 0;
};

}  // namespace tilewright::runtime
