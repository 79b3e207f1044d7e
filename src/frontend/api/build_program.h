#pragma once

#include "frontend/api/state.h"

namespace tilewright::detail {

/// A pipeline as the compiler takes it. The pointers are valid while its output lives.
struct BuiltProgram {
    /// Validated.
    core::Program program;
    core::Directives directives;

    // In the order of the program's lists.
    std::vector<const InputState*> inputs;
    std::vector<const ParamState*> params;

    /// All that went into it.
    std::vector<const Entity*> entities;
};

/// `output` is defined.
BuiltProgram build_program(const FuncState& output);

}  // namespace tilewright::detail
