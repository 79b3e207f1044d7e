#pragma once

#include "frontend/api/state.h"

namespace tilewright::detail {

/// The directives of the program that `pipeline` builds, as text that can follow its algorithm.
/// `note` is one line for a comment, or empty.
std::string schedule_source(const PipelineState& pipeline, const core::Directives& directives,
                            const std::string& note, ScheduleLanguage language);

}  // namespace tilewright::detail
