// Narrows a wrong output down to the stage where it starts.
#pragma once

#include "driver/executable.h"

namespace tilewright::core {

struct WrongStage {
    Symbol name;
    SourceLocation where;
    /// As `first_difference` words it.
    std::string difference;
};

/// Fills the outputs of a program under a schedule.
using StageRunner = std::function<void(const Program&, const Directives&, const Arguments&)>;

/// Runs each stage that is not an output as if it were one, producers first, over the region that
/// `arguments` need of it and with its own directives. Gives the first that differs from the
/// interpreter. Stages that cannot run by themselves are passed over.
std::optional<WrongStage> first_wrong_stage(const Program& program, const Directives& directives,
                                            const Target& target, const Arguments& arguments,
                                            const StageRunner& run);

}  // namespace tilewright::core
