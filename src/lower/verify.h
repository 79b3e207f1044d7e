#pragma once

#include "lower/lower.h"

namespace tilewright::core {

/// How far the loops have been lowered. Each form keeps the promises of those before it.
enum class Form : uint8_t {
    /// Operands have matching types, and all names but the starts of windows are in scope.
    open_windows,
    /// The starts of windows are defined too.
    arrays,
    /// No `Call` or `Realize` is left.
    flat,
    /// No loop is unrolled.
    unrolled,
    /// Each vector loop runs over the lanes of one vector.
    whole_vectors,
    /// No vector loop is left.
    vectorized,
};

/// Reports a bug in `pass` unless the program has this form.
void verify(const LoopProgram& program, Form form, std::string_view pass);

}  // namespace tilewright::core
