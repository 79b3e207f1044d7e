// What the parts of `explain` read, and how they find stages in the loop IR.
#pragma once

#include "autoschedule/sizes.h"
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

/// The stage that storage in the loop IR holds, if any.
std::optional<int> stage_stored_as(const StageGraph& graph, Symbol storage);

/// The outermost `Produce`s, in the order in which they run.
std::vector<Stmt> roots_of(const Stmt& body);

}  // namespace tilewright::core
