#include "machine/machine.h"

#include <algorithm>

namespace tilewright::core {

double Machine::second_cache_bytes() const {
    return caches[caches.size() > 1 ? 1 : 0].capacity;
}

int64_t Machine::streaming_bytes() const {
    return static_cast<int64_t>(caches.back().capacity * cores);
}

bool Machine::has_masks(int element_bytes) const {
    return vector_bytes == 64 || (vector_bytes == 32 && element_bytes >= 4);
}

int Machine::permuted_entries(int element_bytes) const {
    if (arch == Target::ARM) return element_bytes == 1 ? 64 : 0;
    if (arch == Target::Hexagon) return element_bytes <= 2 ? 32 : 0;
    if (element_bytes == 1 && !has_byte_permutes) return 16;
    if (vector_bytes == 64) return 2 * vector_bytes / element_bytes;
    return vector_bytes == 32 && element_bytes == 4 ? 8 : 0;
}

int Machine::largest_table(int element_bytes) const {
    // Keys are bytes.
    if (arch != Target::X86)
        return selects_instructions && permuted_entries(element_bytes) > 0 ? 256 : 0;
    // A permute and its blend take about as long as gathering one element does.
    const int permutes = std::min(vector_bytes / element_bytes / 2, 16);
    return permutes * permuted_entries(element_bytes);
}

}  // namespace tilewright::core
