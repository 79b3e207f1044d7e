#pragma once

#include "program/program.h"

namespace tilewright::core {

/// The rewrites that may change a float result. They follow from the target alone.
struct FloatRewrites {
    /// `a * b + c` becomes one fused multiply-add.
    bool contract = false;
    /// `a / constant` becomes `a * (1 / constant)`, where that reciprocal is a normal number.
    bool reciprocals = false;
    /// Everything is as if within `strict_float`, whatever the fields above say.
    bool strict = false;
};

/// The program that the interpreter and every schedule run: unused stages are dropped, `Math` nodes
/// become polynomials, and floats are rewritten. Each stage is rewritten on its own, so that
/// inlining cannot change a result. Afterwards:
///
/// - Nothing computes in f16 or bf16. They are only read, cast, reinterpreted and passed on.
/// - No stage has an `Iteration`: see program/iteration.h.
/// - `Undef` is only a whole component of a pure definition or, in an output's, the last operand
///   of such a component's `Select`. An output keeps what its buffer holds there.
Program rewrite_algorithm(const Program& program, FloatRewrites rewrites);

}  // namespace tilewright::core
