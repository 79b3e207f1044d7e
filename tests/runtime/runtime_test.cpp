#include "tilewright/runtime.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

namespace {

template <typename Body>
int parallel_for(int64_t min, int64_t extent, Body body) {
    const tw_task task = [](void* closure, int64_t index) -> int {
        return (*static_cast<Body*>(closure))(index);
    };
    return tw_parallel_for(task, &body, min, extent);
}

/// Runs `body` once on each of `count` threads. It finishes only if that many take part.
template <typename Body>
void on_threads(int count, Body body) {
    std::barrier all(count);
    parallel_for(0, count, [&](int64_t) {
        all.arrive_and_wait();
        body();
        return 0;
    });
}

int64_t count_leaves(int depth, int width) {
    if (depth == 0) return 1;
    std::atomic<int64_t> leaves = 0;
    parallel_for(0, width, [&](int64_t) {
        leaves += count_leaves(depth - 1, width);
        return 0;
    });
    return leaves;
}

void use_threads(const char* count) {
    setenv("TILEWRIGHT_NUM_THREADS", count, 1);
}

class Runtime : public testing::Test {
    void SetUp() override {
        use_threads("4");
        tw_scratch_trim();
        // A deadlock fails the test instead of hanging it.
        alarm(300);
    }
    void TearDown() override { alarm(0); }
};
using Pool = Runtime;
using Scratch = Runtime;

TEST_F(Pool, RunsEachIndexOnce) {
    for (const int64_t extent : {-3, 0, 1, 2, 5, 255, 513, 100'003}) {
        for (const int64_t min : {int64_t{-7}, INT64_MAX - 100'003}) {
            std::vector<int> runs(std::max<int64_t>(extent, 0));
            EXPECT_EQ(parallel_for(min, extent, [&](int64_t i) { return runs.at(i - min)++; }), 0);
            EXPECT_EQ(runs, std::vector<int>(runs.size(), 1));
        }
    }
}

TEST_F(Pool, StopsAtAFailureOnceNoTaskIsRunning) {
    std::atomic<int> running = 0;
    const auto task = [&](int64_t i) {
        ++running;
        usleep(50);
        --running;
        return i == 9 ? -5 : 0;
    };
    EXPECT_EQ(parallel_for(0, INT64_MAX, task), -5);
    EXPECT_EQ(running, 0);
    EXPECT_EQ(parallel_for(0, 9, task), 0);
}

TEST_F(Pool, OneThreadRunsInOrderOnTheCaller) {
    use_threads("1");
    const auto caller = std::this_thread::get_id();
    int64_t next = 0;
    const auto task = [&](int64_t i) {
        return i != next++ || std::this_thread::get_id() != caller;
    };
    EXPECT_EQ(parallel_for(0, 1000, task), 0);
    EXPECT_EQ(next, 1000);
}

TEST_F(Pool, EachThreadStartsOnTheSameShareEveryTime) {
    std::map<std::thread::id, int64_t> before;
    for (int round = 0; round < 20; ++round) {
        std::map<std::thread::id, int64_t> starts;
        std::mutex mutex;
        // No thread goes on to take from another's share until all have started.
        std::barrier all(4);
        parallel_for(100, 40, [&](int64_t i) {
            std::unique_lock lock(mutex);
            const bool is_first = starts.try_emplace(std::this_thread::get_id(), i).second;
            lock.unlock();
            if (is_first) all.arrive_and_wait();
            return 0;
        });
        std::set<int64_t> firsts;
        for (const auto& [thread, first] : starts) firsts.insert(first);
        EXPECT_EQ(firsts, (std::set<int64_t>{100, 110, 120, 130}));
        EXPECT_EQ(starts.at(std::this_thread::get_id()), 100);
        if (round > 0) {
            EXPECT_EQ(starts, before);
        }
        before = starts;
    }
}

TEST_F(Pool, OthersTakeOverTheShareOfABusyThread) {
    std::atomic<int> finished = 0;
    parallel_for(0, 40, [&](int64_t i) {
        while (i == 0 && finished < 39) std::this_thread::yield();
        ++finished;
        return 0;
    });
    EXPECT_EQ(finished, 40);
}

TEST_F(Pool, NoticesThatTheCallersAffinityHasChanged) {
    std::jthread([] {
        on_threads(4, [] {});
        cpu_set_t one{};
        CPU_SET(sched_getcpu(), &one);
        ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
        // The pool goes by its last reading of the mask for 100 microseconds.
        usleep(1000);
        on_threads(4, [&] {
            cpu_set_t own{};
            sched_getaffinity(0, sizeof own, &own);
            EXPECT_TRUE(CPU_EQUAL(&own, &one));
        });
    }).join();
}

TEST_F(Pool, ANestedLoopGetsEveryThreadIncludingTheWaitingCaller) {
    const auto caller = std::this_thread::get_id();
    std::atomic<int> arrived = 0;
    std::atomic<bool> nested = false;
    on_threads(2, [&] {
        if (std::this_thread::get_id() == caller || nested.exchange(true)) return;
        on_threads(4, [&] { ++arrived; });
    });
    EXPECT_EQ(arrived, 4);
}

TEST_F(Pool, NestsMoreLoopsThanItHasSlots) {
    std::atomic<int> leaves = 0;
    const auto descend = [&](auto& self, int depth) -> int {
        return parallel_for(0, 2, [&](int64_t i) {
            if (i == 0 && depth > 0) return self(self, depth - 1);
            ++leaves;
            return 0;
        });
    };
    descend(descend, 200);
    EXPECT_EQ(leaves, 202);
}

TEST_F(Pool, ServesSeveralCallersAtOnce) {
    std::vector<std::jthread> callers(6);
    for (std::jthread& caller : callers) {
        caller = std::jthread([] {
            for (int round = 0; round < 300; ++round) EXPECT_EQ(count_leaves(3, 4), 64);
        });
    }
}

TEST_F(Pool, ShrinksAndGrows) {
    for (const int threads : {6, 2, 5}) {
        use_threads(std::to_string(threads).c_str());
        on_threads(threads, [&] { EXPECT_EQ(tw_thread_count(), threads); });
        std::vector<std::thread::id> ids(200);
        parallel_for(0, std::ssize(ids), [&](int64_t i) {
            ids[i] = std::this_thread::get_id();
            return usleep(50);
        });
        EXPECT_LE(std::set(ids.begin(), ids.end()).size(), threads);
    }
}

TEST_F(Pool, FollowsTheCallersAffinity) {
    on_threads(4, [] {});
    std::jthread([] {
        cpu_set_t one{};
        CPU_SET(sched_getcpu(), &one);
        ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
        on_threads(4, [&] {
            cpu_set_t own{};
            sched_getaffinity(0, sizeof own, &own);
            EXPECT_TRUE(CPU_EQUAL(&own, &one));
        });
        use_threads("");
        EXPECT_EQ(tw_thread_count(), 1);
    }).join();
    cpu_set_t all{};
    sched_getaffinity(0, sizeof all, &all);
    EXPECT_EQ(tw_thread_count(), CPU_COUNT(&all));
}

TEST_F(Pool, WarnsOfABadThreadCount) {
    use_threads("");
    const int usual = tw_thread_count();
    testing::internal::CaptureStderr();
    for (const char* count : {"many", "0", "-2", "7x", "99999999999999999999"}) {
        use_threads(count);
        EXPECT_EQ(tw_thread_count(), usual);
    }
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "tilewright: warning: ignoring TILEWRIGHT_NUM_THREADS=many\n"
              "  set it to a whole number from 1 to 1024\n");
    use_threads(" 7\r");
    EXPECT_EQ(tw_thread_count(), 7);
}

TEST_F(Pool, WorkersBlockSignalsAndHaveLargeStacks) {
    const auto caller = std::this_thread::get_id();
    on_threads(4, [&] {
        const bool is_worker = std::this_thread::get_id() != caller;
        sigset_t blocked;
        pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
        EXPECT_EQ(sigismember(&blocked, SIGALRM), is_worker);
        if (!is_worker) return;
        pthread_attr_t attributes;
        size_t bytes = 0;
        pthread_getattr_np(pthread_self(), &attributes);
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
        EXPECT_GE(bytes, 8U << 20);
    });
}

TEST_F(Pool, WorksAndExitsInAForkedChild) {
    const auto use_scratch = [] { tw_scratch_release(tw_scratch_acquire(100)); };
    on_threads(4, use_scratch);
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(300);
        on_threads(4, use_scratch);
        tw_scratch_trim();
        std::exit(count_leaves(2, 5) == 25 && tw_scratch_held() == 0 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

TEST_F(Scratch, BlocksAreAlignedStaggeredAndApart) {
    const std::vector<int> sizes = {0, 1, 4096, 4096, 4097, 65536, 65536, 4 << 20, 4 << 20};
    std::vector<char*> blocks;
    std::set<uintptr_t> offsets;
    for (const int size : sizes) {
        blocks.push_back(static_cast<char*>(tw_scratch_acquire(size)));
        std::memset(blocks.back(), static_cast<int>(blocks.size()), size);
        const auto address = reinterpret_cast<uintptr_t>(blocks.back());
        EXPECT_EQ(address % 64, 0);
        EXPECT_TRUE(offsets.insert(address % 4096).second);
    }
    for (size_t i = 0; i < sizes.size(); ++i) {
        EXPECT_EQ(std::count(blocks[i], blocks[i] + sizes[i], i + 1), sizes[i]);
        tw_scratch_release(blocks[i]);
    }
}

TEST_F(Scratch, ReusesTheBestFit) {
    const std::vector<void*> blocks = {tw_scratch_acquire(60'000), tw_scratch_acquire(40'000),
                                       tw_scratch_acquire(50'000)};
    for (void* block : blocks) tw_scratch_release(block);
    const int64_t held = tw_scratch_held();
    EXPECT_EQ(tw_scratch_acquire(45'000), blocks[2]);
    EXPECT_EQ(tw_scratch_acquire(35'000), blocks[1]);
    EXPECT_EQ(tw_scratch_acquire(35'000), blocks[0]);
    EXPECT_EQ(tw_scratch_held(), held);
    for (void* block : blocks) tw_scratch_release(block);
}

TEST_F(Scratch, StaysBoundedAsSizesChange) {
    constexpr int64_t largest = 10'000'000;
    for (int64_t size = 1; size <= largest; size += 997) {
        tw_scratch_release(tw_scratch_acquire(size));
        tw_scratch_release(tw_scratch_acquire(largest - size));
    }
    EXPECT_LT(tw_scratch_held(), 3 * largest);
}

TEST_F(Scratch, RefusesImpossibleSizes) {
    for (const int64_t size : {int64_t{-1}, INT64_MIN, INT64_MAX, int64_t{1} << 50}) {
        EXPECT_EQ(tw_scratch_acquire(size), nullptr);
    }
    tw_scratch_release(nullptr);
    EXPECT_EQ(tw_scratch_held(), 0);
}

TEST_F(Scratch, TrimReachesEveryThreadAndSparesBlocksInUse) {
    void* in_use = tw_scratch_acquire(100'000);
    const int64_t held = tw_scratch_held();
    on_threads(4, [] { tw_scratch_release(tw_scratch_acquire(1 << 20)); });
    EXPECT_GE(tw_scratch_held(), held + (4 << 20));
    tw_scratch_trim();
    EXPECT_EQ(tw_scratch_held(), held);
    tw_scratch_release(in_use);
}

TEST_F(Scratch, TrimMayRaceWithUse) {
    parallel_for(0, 20'000, [](int64_t i) {
        if (i % 16 == 0) tw_scratch_trim();
        void* block = tw_scratch_acquire(5000 + (i % 3000));
        std::memset(block, 1, 5000);
        tw_scratch_release(block);
        return 0;
    });
    tw_scratch_trim();
    EXPECT_EQ(tw_scratch_held(), 0);
}

TEST_F(Scratch, AnExitingThreadReturnsItsBlocks) {
    std::jthread([] {
        tw_scratch_release(tw_scratch_acquire(1 << 20));
        EXPECT_GE(tw_scratch_held(), 1 << 20);
    }).join();
    EXPECT_EQ(tw_scratch_held(), 0);
}

}  // namespace
