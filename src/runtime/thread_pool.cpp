// The runtime is linked into users' objects, so it needs only libc: no libstdc++, no exceptions.
//
// A running loop sits in one of a fixed set of slots, where idle threads find and join it. Its
// owner claims iterations too and waits only for those that others have begun, so a loop finishes
// even when nobody helps. Each thread starts on the same contiguous share of every loop, whose data
// its core's cache may hold from the last call, and takes from the other shares only afterwards.
// No state has a destructor, which lets workers sleep through `exit`.
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>

#include "runtime/clock.h"
#include "runtime/event.h"
#include "runtime/generated.h"
#include "tilewright/runtime.h"

namespace tilewright::runtime {
namespace {

constexpr int max_threads = CPU_SETSIZE;
constexpr size_t min_stack_bytes = size_t{8} << 20;
/// A loop is claimed in about this many pieces per thread, or one iteration at a time if it is
/// shorter. The last piece then unbalances the threads by under 2%.
constexpr int64_t claims_per_thread = 64;
/// Further threads start on a share together.
constexpr int max_shares = 64;
/// Reading the affinity mask is a system call, which takes as long as the rest of a short loop's
/// overhead. So a thread's loops go by one reading for this long.
constexpr int64_t affinity_nanoseconds = 100'000;

/// What an outermost loop may use. The loops inside it share this.
struct alignas(64) Team {
    cpu_set_t cpus;
    int threads;
};

/// The iterations that are left of one thread's part of a loop.
struct alignas(64) Share {
    /// Accessed atomically. An `atomic` would make each loop initialise the shares that it lacks.
    uint64_t next;
    uint64_t end;
};

/// Where a thread stands among nested loops.
struct Nesting {
    const Team* team = nullptr;
    int depth = 0;
};

struct alignas(64) Loop {
    /// Set in `state` while threads may join. The lower bits count the helpers inside.
    static constexpr uint32_t joinable = 1U << 31;

    std::atomic<uint32_t> state = 0;
    std::atomic<int> status = 0;
    // Atomic because threads look at these two before they join.
    std::atomic<const Team*> team = nullptr;
    std::atomic<int> depth = 0;

    uint32_t chunk = 0;
    /// Where the owner of an outermost loop was running. Else negative.
    int cpu = -1;
    tw_task task = nullptr;
    void* closure = nullptr;
    int64_t min = 0;
    std::span<Share> shares;
};

struct Pool {
    Loop loops[64];
    /// One bit for each of `loops`: those with an owner, and those with iterations to claim.
    alignas(64) std::atomic<uint64_t> owned = 0;
    alignas(64) std::atomic<uint64_t> open = 0;

    /// How many workers the latest team wants. The others stay out of the way.
    alignas(64) std::atomic<int> wanted = 0;
    std::atomic<int> started = 0;
    std::atomic<int> ranked = 0;
    pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

    Event for_workers;
    Event for_spare_workers;
    Event for_owners;
};

constinit Pool pool;
constinit thread_local Nesting nesting;
/// The share on which this thread starts: 0 for a caller, and one of its own for each worker.
constinit thread_local unsigned home_share = 0;
/// Written only when it changes, so that it stays in the workers' caches.
constinit thread_local Team own_team = {};
constinit thread_local int64_t affinity_expires = 0;
constinit thread_local int allowed_cpus = 0;
constinit std::atomic<int> chosen_threads = 0;

/// 0 where the variable is unset or invalid.
int threads_in(const char* variable) {
    const char* text = std::getenv(variable);
    if (text == nullptr || *text == '\0') return 0;
    char* end = nullptr;
    const long count = std::strtol(text, &end, 10);
    if (end[std::strspn(end, " \t\r\n")] == '\0' && count >= 1 && count <= max_threads) {
        return static_cast<int>(count);
    }
    static constinit std::atomic<bool> warned = false;
    if (!warned.exchange(true)) {
        std::fprintf(stderr,
                     "tilewright: warning: ignoring %s=%s\n"
                     "  set it to a whole number from 1 to %d\n",
                     variable, text, max_threads);
    }
    return 0;
}

void read_affinity() {
    cpu_set_t cpus{};
    // This fails only on a machine with more CPUs than the set can name.
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) std::memset(&cpus, 0xff, sizeof cpus);
    affinity_expires = monotonic_nanoseconds() + affinity_nanoseconds;
    if (CPU_EQUAL(&cpus, &own_team.cpus)) return;
    own_team.cpus = cpus;
    allowed_cpus = CPU_COUNT(&cpus);
}

/// Only outside all loops, where no helper is reading it.
const Team& current_team() {
    if (monotonic_nanoseconds() >= affinity_expires) read_affinity();
    int threads = chosen_threads.load(std::memory_order_relaxed);
    if (threads == 0) threads = threads_in("TILEWRIGHT_NUM_THREADS");
    if (threads == 0) threads = threads_in("HL_NUM_THREADS");
    if (threads == 0) threads = allowed_cpus;
    if (own_team.threads != threads) own_team.threads = threads;
    return own_team;
}

uint64_t bit_of(const Loop& loop) {
    return uint64_t{1} << (&loop - pool.loops);
}

int run_range(tw_task task, void* closure, int64_t min, int64_t extent) {
    for (int64_t i = 0; i < extent; ++i) {
        if (const int status = task(closure, min + i); status != 0) return status;
    }
    return 0;
}

void drain(Loop& loop, Share& share) {
    const std::atomic_ref next(share.next);
    while (next.load(std::memory_order_relaxed) < share.end) {
        uint64_t index = next.fetch_add(loop.chunk, std::memory_order_relaxed);
        for (const uint64_t end = std::min(index + loop.chunk, share.end); index < end; ++index) {
            if (loop.status.load(std::memory_order_relaxed) != 0) return;
            const int status = loop.task(loop.closure, loop.min + index);
            if (status != 0) loop.status.store(status, std::memory_order_relaxed);
        }
    }
}

/// Runs iterations until none is left to claim, or one fails.
void drain(Loop& loop) {
    const Nesting outer = nesting;
    nesting = {loop.team.load(), loop.depth.load()};
    const auto is_open = [&] { return (pool.open.load() & bit_of(loop)) != 0; };
    const auto count = static_cast<unsigned>(loop.shares.size());
    // Whoever has been through all the shares closes the loop, and spares the others the search.
    unsigned done = 0;
    for (; done < count && is_open(); ++done) drain(loop, loop.shares[(home_share + done) % count]);
    nesting = outer;
    if (done == count && is_open()) pool.open.fetch_and(~bit_of(loop));
}

void leave(Loop& loop) {
    if (loop.state.fetch_sub(1) == 1) pool.for_owners.notify();
}

template <typename Filter>
Loop* find_open(Filter suits) {
    for (uint64_t open = pool.open.load(); open != 0; open &= open - 1) {
        Loop& loop = pool.loops[std::countr_zero(open)];
        if (suits(loop)) return &loop;
    }
    return nullptr;
}

/// A loop that keeps its slot until this thread leaves it, or null.
template <typename Filter>
Loop* join_open(Filter suits) {
    Loop* loop = find_open(suits);
    if (loop == nullptr) return nullptr;
    // The slot may have passed to another loop in the meantime.
    if ((loop->state.fetch_add(1) & Loop::joinable) != 0 && suits(*loop)) return loop;
    leave(*loop);
    return nullptr;
}

/// A task runs only where its caller may. A worker that finds itself on the caller's own CPU stays
/// off it from then on: in a virtual machine, Linux often wakes it there although another is idle.
void place_worker(const Loop& loop, cpu_set_t& known) {
    const Team& team = *loop.team.load();
    const bool is_crowded =
        loop.cpu >= 0 && loop.cpu == sched_getcpu() && team.threads <= CPU_COUNT(&team.cpus);
    if (!is_crowded && CPU_EQUAL(&known, &team.cpus)) return;
    cpu_set_t cpus = known = team.cpus;
    if (is_crowded) CPU_CLR(loop.cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

void* work(void* /*unused*/) {
    pthread_setname_np(pthread_self(), "tilewright");
    const int rank = pool.ranked.fetch_add(1);
    home_share = rank + 1;
    const auto is_wanted = [&] { return rank < pool.wanted.load(); };
    cpu_set_t cpus{};
    while (true) {
        if (!is_wanted()) {
            pool.for_spare_workers.wait(is_wanted);
        } else if (Loop* loop = join_open([&](const Loop&) { return is_wanted(); })) {
            place_worker(*loop, cpus);
            drain(*loop);
            leave(*loop);
        } else {
            pool.for_workers.wait([&] { return pool.open.load() != 0 || !is_wanted(); });
        }
    }
}

/// Starts workers, with all signals blocked so that the application's handlers run on its own
/// threads. If the system refuses some, loops run on fewer.
void start_workers(int count) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    size_t stack_bytes = 0;
    pthread_attr_getstacksize(&attributes, &stack_bytes);
    pthread_attr_setstacksize(&attributes, std::max(stack_bytes, min_stack_bytes));
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    pthread_mutex_lock(&pool.starting);
    for (pthread_t thread{}; pool.started.load() < count; pool.started.fetch_add(1)) {
        if (pthread_create(&thread, &attributes, work, nullptr) != 0) break;
    }
    pthread_mutex_unlock(&pool.starting);

    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    pthread_attr_destroy(&attributes);
}

void resize_pool(int workers) {
    if (pool.wanted.load() == workers) return;
    // The child of a fork has none of the other threads, so it starts afresh.
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, [] { new (&pool) Pool(); }); });
    pool.wanted.store(workers);
    if (pool.started.load() < workers) start_workers(workers);
    pool.for_workers.notify();
    pool.for_spare_workers.notify();
}

Loop* take_slot() {
    for (uint64_t owned = pool.owned.load(); owned != UINT64_MAX;) {
        Loop& loop = pool.loops[std::countr_one(owned)];
        if (pool.owned.compare_exchange_weak(owned, owned | bit_of(loop))) return &loop;
    }
    return nullptr;
}

/// Waits for the helpers to leave, and meanwhile helps with the team's deeper loops. Taking on any
/// other work could delay the return, and deepen the stack, without bound.
void await_helpers(Loop& loop) {
    const auto deeper = [&](const Loop& other) {
        return other.team.load() == loop.team.load() && other.depth.load() > loop.depth.load();
    };
    loop.state.fetch_sub(Loop::joinable);
    while (loop.state.load() != 0) {
        if (Loop* inner = join_open(deeper)) {
            drain(*inner);
            leave(*inner);
        }
        pool.for_owners.wait([&] { return loop.state.load() == 0 || find_open(deeper); });
    }
}

int run_on_team(const Team& team, tw_task task, void* closure, int64_t min, int64_t extent) {
    Loop* loop = take_slot();
    if (loop == nullptr) return run_range(task, closure, min, extent);
    loop->task = task;
    loop->closure = closure;
    loop->min = min;
    loop->cpu = nesting.depth == 0 ? sched_getcpu() : -1;
    Share shares[max_shares];
    const int64_t count = std::min<int64_t>({extent, team.threads, max_shares});
    // The first shares are the longer ones, since the caller starts first.
    for (int64_t i = 0; i < count; ++i) {
        shares[i].next = i == 0 ? 0 : shares[i - 1].end;
        shares[i].end = shares[i].next + (extent / count) + (i < extent % count ? 1 : 0);
    }
    loop->shares = std::span(shares, count);
    loop->chunk = std::clamp<int64_t>(extent / (team.threads * claims_per_thread), 1, 1 << 16);
    loop->status.store(0, std::memory_order_relaxed);
    loop->team.store(&team, std::memory_order_relaxed);
    loop->depth.store(nesting.depth + 1, std::memory_order_relaxed);
    // Joinable first, so that a worker that sees it open is not turned away.
    loop->state.fetch_add(Loop::joinable);
    pool.open.fetch_or(bit_of(*loop));
    pool.for_workers.notify(std::min<int64_t>(extent, team.threads) - 1);
    if (nesting.depth > 0) pool.for_owners.notify();

    drain(*loop);
    await_helpers(*loop);
    const int status = loop->status.load(std::memory_order_relaxed);
    pool.owned.fetch_and(~bit_of(*loop));
    return status;
}

}  // namespace
}  // namespace tilewright::runtime

int tw_parallel_for(tw_task task, void* closure, int64_t min, int64_t extent) {
    using namespace tilewright::runtime;
    if (extent <= 1) return run_range(task, closure, min, extent);
    if (nesting.team != nullptr) return run_on_team(*nesting.team, task, closure, min, extent);
    const Team& team = current_team();
    if (team.threads == 1) return run_range(task, closure, min, extent);
    resize_pool(team.threads - 1);
    return run_on_team(team, task, closure, min, extent);
}

int tw_serial_for(tw_task task, void* closure, int64_t min, int64_t extent) {
    return tilewright::runtime::run_range(task, closure, min, extent);
}

int tw_thread_count() {
    using namespace tilewright::runtime;
    if (nesting.team != nullptr) return nesting.team->threads;
    read_affinity();
    return current_team().threads;
}

int tw_set_thread_count(int count) {
    using namespace tilewright::runtime;
    const int before = tw_thread_count();
    chosen_threads.store(std::clamp(count, 0, max_threads), std::memory_order_relaxed);
    return before;
}
