#pragma once

#include "program/program.h"
#include "schedule/directive.h"

namespace tilewright::core {

struct ScheduledProgram {
    Program program;
    Directives directives;
};

/// Whether any is a `Wrap`, an `RFactor` or a `TileTime`.
bool adds_stages(const Directives& directives);

/// Carries out each `TileTime`, which comes before all else wherever it stands.
Program with_time_tiles(Program program, const Directives& directives);

/// Carries out each directive that adds stages, and leaves none of those. `program` has been
/// rewritten, and so has the result: its producers come first, and every stage is used.
ScheduledProgram add_stages(const Program& program, const Directives& directives);

}  // namespace tilewright::core
