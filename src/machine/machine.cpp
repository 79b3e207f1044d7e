#include "machine/machine.h"

#include <unistd.h>

#include <algorithm>

namespace tilewright::core {
namespace {

constexpr long kib = 1024;

// Bytes per cycle per core. Sustained copy rates of recent x86 server cores at about 3.3 GHz.
constexpr double l2_rate = 32;
constexpr double l3_rate = 24;
constexpr double memory_rate = 6;

/// A virtual machine reports the last cache of the whole socket, most of which belongs to others.
constexpr double most_last_cache_per_core = 16 * kib * kib;

double cache_bytes(int name, long if_unknown) {
    const long bytes = sysconf(name);
    return static_cast<double>(bytes > 0 ? bytes : if_unknown);
}

}  // namespace

int64_t Machine::streaming_bytes() const {
    return static_cast<int64_t>(caches.back().capacity * cores);
}

int Machine::permuted_entries(int element_bytes) const {
    if (element_bytes == 1 && !has_byte_permutes) return 16;
    if (vector_bytes == 64) return 2 * vector_bytes / element_bytes;
    return vector_bytes == 32 && element_bytes == 4 ? 8 : 0;
}

int Machine::largest_table(int element_bytes) const {
    // A permute and its blend take about as long as gathering one element does.
    const int permutes = std::min(vector_bytes / element_bytes / 2, 16);
    return permutes * permuted_entries(element_bytes);
}

Machine host_machine(const Target& target, int cores) {
    const double last = cache_bytes(_SC_LEVEL3_CACHE_SIZE, 8 * kib * kib) / cores;
    return {cores,
            target.natural_vector_size(UInt(8)),
            {{cache_bytes(_SC_LEVEL1_DCACHE_SIZE, 32 * kib), l2_rate},
             {cache_bytes(_SC_LEVEL2_CACHE_SIZE, 512 * kib), l3_rate},
             {std::min(last, most_last_cache_per_core), memory_rate}},
            target.has_feature(Target::AVX512) ? 32 : 16,
            target.has_feature(Target::AVX512_VBMI)};
}

}  // namespace tilewright::core
