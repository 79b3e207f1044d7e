// Locks that survive `fork`. A child has only the thread that forked, so a lock that another thread
// held would stay held for ever, over data that is half changed.
#pragma once

#include <mutex>

namespace tilewright::core {

/// While one exists, a `fork` on another thread waits. They may nest.
class ForkGuard {
public:
    ForkGuard() { enter(); }
    ~ForkGuard() { leave(); }
    ForkGuard(const ForkGuard&) = delete;
    ForkGuard& operator=(const ForkGuard&) = delete;

private:
    friend class Mutex;

    static void enter();
    static void leave();
};

/// A `std::mutex` that is never held during a `fork`.
class Mutex {
public:
    void lock() {
        ForkGuard::enter();
        mutex_.lock();
    }
    void unlock() {
        mutex_.unlock();
        ForkGuard::leave();
    }

private:
    std::mutex mutex_;
};

}  // namespace tilewright::core
