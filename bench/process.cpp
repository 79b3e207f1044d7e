#include "process.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <exception>
#include <memory>
#include <system_error>

namespace bench {
namespace {

using Message = std::array<char, 4096>;

/// Where a child leaves the reason that it failed.
Message* last_words = nullptr;

[[noreturn]] void end_child(int status) {
    std::fflush(nullptr);
    _exit(status);
}

/// This also ends a child whose exception met a `noexcept` function.
[[noreturn]] void report_exception() {
    try {
        if (const auto thrown = std::current_exception()) std::rethrow_exception(thrown);
    } catch (const std::bad_alloc&) {
        std::snprintf(last_words->data(), last_words->size(), "ran past its memory limit");
    } catch (const std::exception& error) {
        std::snprintf(last_words->data(), last_words->size(), "%s", error.what());
    } catch (...) {
        std::snprintf(last_words->data(), last_words->size(), "threw an unknown exception");
    }
    end_child(1);
}

[[noreturn]] void run_child(const std::function<void()>& work, Message& message) {
    last_words = &message;
    std::set_terminate(report_exception);
    try {
        work();
    } catch (...) {
        report_exception();
    }
    end_child(0);
}

}  // namespace

std::shared_ptr<void> map_shared(size_t bytes) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    return {pages, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

std::optional<std::string> failure_in_child(const std::function<void()>& work) {
    const auto message = share_with_children<Message>();
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) run_child(work, *message);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        throw std::system_error(errno, std::generic_category(), "child process");
    }

    if (status == 0) return std::nullopt;
    if (message->front() != '\0') return message->data();
    if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGALRM || WTERMSIG(status) == SIGPROF)
        return "ran past its time limit";
    return strsignal(WTERMSIG(status));
}

double cpu_seconds() {
    timespec used{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec + 1e-9 * used.tv_nsec;
}

void limit_cpu_time(unsigned seconds) {
    const itimerval timer = {.it_interval = {}, .it_value = {.tv_sec = seconds, .tv_usec = 0}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

void limit_memory(int64_t bytes) {
    const rlimit memory = {static_cast<rlim_t>(bytes), static_cast<rlim_t>(bytes)};
    setrlimit(RLIMIT_DATA, &memory);
}

int64_t peak_resident_bytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return int64_t{usage.ru_maxrss} << 10;
}

}  // namespace bench
