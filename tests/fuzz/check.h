#pragma once

#include <array>

#include "fuzz/case.h"

namespace tilewright::core::fuzz {

enum class Verdict : uint8_t {
    agrees,
    /// A `CompileError`.
    illegal,
    /// Out of time, which a schedule that recomputes enough is entitled to be.
    too_slow,
    /// The rest are bugs.
    differs,
    internal_error,
    crashes,
};

struct Outcome {
    Verdict verdict = Verdict::agrees;
    /// The calls that agreed with the interpreter, and those that needed too large an array.
    int compared = 0;
    int refused = 0;
    /// The last call, and what went wrong. Plain characters, so that they outlive a crash.
    std::array<char, 2000> call = {};
    std::array<char, 2000> problem = {};

    bool is_bug() const { return verdict >= Verdict::differs; }
};

/// Compares compiled code with the interpreter at each call, in a process of its own. An input
/// that is too small is given exactly the size that the error asks for.
Outcome check(const Case& c);

std::string to_string(const Outcome& outcome);

}  // namespace tilewright::core::fuzz
