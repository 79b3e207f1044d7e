#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

namespace bench {

std::shared_ptr<void> map_shared(size_t bytes);

/// A value that child processes can write for their parent.
template <typename T>
    requires std::is_trivially_destructible_v<T>
std::shared_ptr<T> share_with_children() {
    const std::shared_ptr<void> memory = map_shared(sizeof(T));
    return {memory, new (memory.get()) T()};
}

/// Runs `work` in a child process, which takes any crash with it. Returns why it failed, if it
/// did. The caller must not have started threads, since a child does not inherit them.
std::optional<std::string> failure_in_child(const std::function<void()>& work);

/// What all the threads of this process have used so far.
double cpu_seconds();

/// Ends this process once it has used so much more CPU time, which a busy machine does not shorten.
/// 0 lifts the limit.
void limit_cpu_time(unsigned seconds);

/// Makes allocations fail once this process holds so much.
void limit_memory(int64_t bytes);

int64_t peak_resident_bytes();

}  // namespace bench
