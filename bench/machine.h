#pragma once

#include <cstdint>
#include <string>

namespace bench {

std::string cpu_name();

/// The CPUs in the affinity mask. Every contestant gets this many threads.
int core_count();

int64_t last_level_cache_bytes();

int64_t memory_bytes();

}  // namespace bench
