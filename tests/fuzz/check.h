#pragma once

#include <array>

#include "fuzz/trial.h"

namespace tilewright::core::fuzz {

enum class Verdict : uint8_t {
    agrees,
    /// A `CompileError`.
    illegal,
    /// Out of time in the compiler or the interpreter, or in code that ends when given longer. A
    /// schedule that recomputes enough is entitled to that.
    too_slow,
    /// The rest are bugs.
    differs,
    internal_error,
    crashes,
    /// Generated code that does not end when given longer either, or that waits for ever.
    hangs,
};

enum class Phase : uint8_t { compiling, running, interpreting };

/// How each call ended.
struct CallCounts {
    int compared = 0;
    /// Of those compared, the ones whose outputs had no elements.
    int empty = 0;
    /// Refused, since they broke one of the user's own assertions.
    int asserted = 0;
    /// Needed too large a buffer, or too much scratch.
    int too_large = 0;
    /// Not made, since a smaller one was slow.
    int skipped = 0;
};

struct Outcome {
    Verdict verdict = Verdict::agrees;
    CallCounts calls;
    /// Whether the schedule that ran has a `pad`, as the automatic one for a contraction does.
    bool is_padded = false;
    /// Where the trial had got to.
    Phase phase = Phase::compiling;
    int call_index = 0;
    /// The last call, and what went wrong. Plain characters, so that they outlive a crash.
    std::array<char, 2000> call = {};
    std::array<char, 2000> problem = {};

    bool is_bug() const { return verdict >= Verdict::differs; }
};

/// Compares compiled code with the interpreter at each call, in a process of its own. A buffer that
/// is too small is given exactly the size that the bounds query asks for.
Outcome check(const Trial& trial);

std::string to_string(const Outcome& outcome);

}  // namespace tilewright::core::fuzz
