#pragma once

#include "program/program.h"
#include "schedule/directive.h"

namespace tilewright::core {

struct ScheduledProgram {
    Program program;
    Directives directives;
};

/// Whether any is a `Wrap` or an `RFactor`.
bool adds_stages(const Directives& directives);

/// Carries out each `Wrap` and `RFactor`, and leaves none among the directives. `program` has been
/// rewritten, and so has the result: its producers come first, and every stage is used.
ScheduledProgram add_stages(const Program& program, const Directives& directives);

}  // namespace tilewright::core
