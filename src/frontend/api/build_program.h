#pragma once

#include "frontend/api/state.h"

namespace tilewright::detail {

/// A pipeline as the compiler takes it. The pointers are valid while its outputs live.
struct BuiltProgram {
    /// Validated.
    core::Program program;
    /// In the order in which they were given.
    core::Directives directives;
    std::optional<core::AutoscheduleRequest> autoschedule;

    // In the order of the program's lists.
    std::vector<const InputState*> inputs;
    std::vector<const ParamState*> params;

    // All that went into it.
    std::vector<const Entity*> entities;
    std::vector<std::shared_ptr<const LevelState>> levels;
};

/// A Func is the pipeline that ends in it. Refuses an undefined Pipeline or output.
PipelineState pipeline_of(const Runnable& runnable, const SourceLocation& where);

/// All that the pipeline keeps alive, by `serial`.
std::vector<const Entity*> entities_of(const PipelineState& pipeline);

BuiltProgram build_program(const PipelineState& pipeline);
inline BuiltProgram build_program(const Runnable& runnable, const SourceLocation& where) {
    return build_program(pipeline_of(runnable, where));
}

}  // namespace tilewright::detail
