#pragma once

#include "driver/executable.h"
#include "tilewright/tilewright.h"

namespace tilewright {

struct Algorithm {
    const char* name;
    /// Under its own directives and the autoscheduler's, or else under the C++ printed for those.
    Pipeline (*define)(bool is_pasted);
};

std::vector<Algorithm> pasted_algorithms();

/// For one described machine, so that the build and the test agree.
core::Compilation compile_described(const core::Program& program,
                                    const core::Directives& directives,
                                    const std::optional<core::AutoscheduleRequest>& request = {});
core::Compilation compile_described(const Pipeline& pipeline);

}  // namespace tilewright
