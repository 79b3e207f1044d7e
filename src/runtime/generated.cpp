#include "runtime/generated.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cstdio>

#include "runtime/message.h"
#include "tilewright/runtime.h"

namespace tilewright::runtime {
namespace {

constexpr int lock_bits = 8;
constexpr int spins_before_yielding = 100;

struct alignas(64) SpinLock {
    std::atomic<bool> is_held = false;
};

constinit SpinLock locks[1 << lock_bits];
constinit std::atomic<tw_print_handler> print_handler = nullptr;

std::atomic<bool>& lock_for(const void* address) {
    constexpr uint64_t golden_section = 0x9e3779b97f4a7c15;
    return locks[reinterpret_cast<uintptr_t>(address) * golden_section >> (64 - lock_bits)].is_held;
}

/// The threads that held them do not exist in the child of a fork.
void release_locks() {
    for (SpinLock& lock : locks) lock.is_held.store(false, std::memory_order_relaxed);
}

}  // namespace

void print_line(const char* line) {
    if (const tw_print_handler handler = print_handler.load()) return handler(nullptr, line);
    std::fputs(line, stderr);
}

}  // namespace tilewright::runtime

void tw_scratch_release_all(void** blocks, int64_t count) {
    for (int64_t i = 0; i < count; ++i) tw_scratch_release(blocks[i]);
}

tw_print_handler tw_set_print_handler(tw_print_handler handler) {
    return tilewright::runtime::print_handler.exchange(handler);
}

void tw_print(const char* message, const int64_t* values) {
    using namespace tilewright::runtime;
    print_line(Message(message, values, true).text());
}

void tw_lock(const void* address) {
    using namespace tilewright::runtime;
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, release_locks); });
    std::atomic<bool>& is_held = lock_for(address);
    while (is_held.exchange(true, std::memory_order_acquire)) {
        for (int64_t spins = 0; is_held.load(std::memory_order_relaxed); ++spins) {
            if (spins >= spins_before_yielding) sched_yield();
        }
    }
}

void tw_unlock(const void* address) {
    tilewright::runtime::lock_for(address).store(false, std::memory_order_release);
}
