#pragma once

#include "fuzz/guarded_buffer.h"
#include "machine/machine.h"
#include "text/text.h"

namespace tilewright::core::fuzz {

/// One run of a compiled program.
struct Call {
    Shape output;
    /// Chooses the inputs, and the parameters that have no default.
    uint64_t seed = 0;
};

struct Case {
    Source source;
    std::vector<Call> calls;
    Target target = {};
    /// Chooses each buffer's `Layout`. With 0, all are dense.
    uint64_t layout_seed = 0;
    /// With this, the passes are verified, and run for caches of this size rather than the host's.
    std::optional<int> cache_bytes = {};
    /// Whether to check that the naive schedule accepts the same sizes.
    bool compares_refusals = false;
};

Case random_case(uint64_t seed);

/// A `.tw` file, with the rest of the case in comments.
std::string to_string(const Case& c);

}  // namespace tilewright::core::fuzz
