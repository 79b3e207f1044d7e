#pragma once

#include "fuzz/draft.h"
#include "fuzz/guarded_buffer.h"
#include "text/text.h"
#include "tilewright/target.h"

namespace tilewright::core::fuzz {

/// The sizes and data of one case.
struct Call {
    /// Of the last stage. It grows if an update needs more.
    Shape output;
    /// Chooses the other buffers, and the parameters that have no default.
    uint64_t seed = 0;
};

/// A program and a schedule that are compiled once, and the calls that are then compared.
struct Trial {
    Source source;
    std::vector<Call> calls;
    Target target = {};
    /// Chooses each buffer's `Layout`. With 0, all are dense.
    uint64_t layout_seed = 0;
    /// With this, the passes are verified, and run for caches of this size rather than the host's.
    std::optional<int> cache_bytes = {};
    /// Whether to check that the naive schedule accepts the same sizes.
    bool compares_refusals = false;
    /// Those that the schedule plans for, unless it is 0.
    int cores = 0;
    /// Which of the autoscheduler's `finalists` runs, or the last if there are fewer.
    int finalist = 0;
    /// Whether a small parallel loop may stay on one thread, as it does for users.
    bool weighs_loops = false;
    /// Whether float inputs hold small whole numbers, whose sums are the same in any order.
    bool has_exact_inputs = false;
    /// A C compiler and its flags. With this, the C source runs in place of LLVM's code.
    std::string c_compiler = {};
    /// Whether the later calls are left out once the earlier ones have been slow. A file does not
    /// hold this.
    bool may_skip_calls = true;
    /// From the making of the schedule. A file does not hold these.
    Acceptances acceptances = {};

    bool is_automatic() const { return source.directives.empty() || source.autoschedule; }
};

/// With `is_automatic`, the autoscheduler has a part in every schedule.
Trial random_trial(uint64_t seed, int calls, bool is_automatic);

/// The same for a product, a convolution or a pooling.
Trial random_contraction_trial(uint64_t seed, int calls, bool is_automatic);

/// The same for a program with `iterate`.
Trial random_iteration_trial(uint64_t seed, int calls, bool is_automatic);

/// Moves a trial to another target. For Hexagon's sake its vectors and rows grow, and beside a DSP
/// some of the stages at the root go there.
void retarget(Trial& trial, const Target& target, uint64_t seed);

/// A `.tw` file, with the rest of the trial in comments.
std::string to_string(const Trial& trial);
/// Reads such a file back.
Trial read_trial(const std::string& path);

}  // namespace tilewright::core::fuzz
