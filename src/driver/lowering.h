// The steps from a program to loops, which are the same in process and ahead of time.
#pragma once

#include <memory>
#include <set>

#include "lower/lower.h"
#include "schedule/directive.h"

namespace tilewright::core {

/// Loops, with the program that they point into.
struct Lowered {
    std::unique_ptr<const Program> program;
    LoopProgram loops;
    std::string schedule_tree;
};

/// `rewrite_algorithm`, for a target. Refuses one that is not supported, and too many stages.
Program rewrite_for(const Program& program, const Target& target);

/// With the stride of dimension 0 unknown for each buffer.
LoweringOptions lowering_options(const Program& program, const Target& target,
                                 const Machine& machine);

/// The input or the output that each buffer of a loop program belongs to.
std::vector<const Array*> buffer_arrays(const Program& program);

/// `program` has been rewritten. The stages in `wrapping` may be ones that the directives add.
Lowered lower_scheduled(const Program& program, const Directives& directives,
                        const std::set<Symbol>& wrapping, const LoweringOptions& options,
                        decltype(&lower) passes = lower);

/// Every stage of a rewritten program at the root, apart from those that can only be inlined.
Directives root_schedule(const StageGraph& graph);

}  // namespace tilewright::core
