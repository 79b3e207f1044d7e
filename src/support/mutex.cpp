#include "support/mutex.h"

#include <pthread.h>

namespace tilewright::core {
namespace {

/// Guards read it, and a fork writes it.
constinit pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
constinit thread_local int depth = 0;

void watch_for_forks() {
    pthread_atfork([] { pthread_rwlock_wrlock(&gate); }, [] { pthread_rwlock_unlock(&gate); },
                   [] { pthread_rwlock_init(&gate, nullptr); });
}

}  // namespace

void ForkGuard::enter() {
    if (depth++ > 0) return;
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    pthread_rwlock_rdlock(&gate);
}

void ForkGuard::leave() {
    if (--depth == 0) pthread_rwlock_unlock(&gate);
}

}  // namespace tilewright::core
