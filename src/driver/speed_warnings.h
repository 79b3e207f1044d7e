#pragma once

#include "autoschedule/sizes.h"
#include "driver/explain.h"
#include "lower/lower.h"

namespace tilewright::core {

/// A program at each step of its compilation, and the call that it is judged for.
struct CompilationSteps {
    /// With the stages that the directives add.
    const StageGraph& graph;
    const Tree& tree;
    const LoopProgram& loops;
    /// With LLVM's comments.
    std::string_view assembly;
    const Sizes& sizes;
    const Machine& machine;
};

/// Gives each group its warnings. Stages with a negligible share of the work get none.
void add_speed_warnings(const CompilationSteps& steps, std::vector<ExplainedGroup>& groups);

/// The stage that storage in the loop IR holds, if any.
std::optional<int> stage_stored_as(const StageGraph& graph, Symbol storage);

}  // namespace tilewright::core
