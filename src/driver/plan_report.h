// What `tilewright plan` prints. docs/accelerators.md describes it.
#pragma once

#include "driver/accelerated.h"

namespace tilewright::core {

/// The summary, and then each layer.
std::string plan_text(const Accelerated& plan);
std::string plan_summary(const Accelerated& plan);
std::string plan_text(const Accelerated& plan, const PlannedLayer& layer);
std::string plan_json(const Accelerated& plan);
std::string plan_html(const Accelerated& plan);

/// If each layer moved each element that it needs once.
double one_pass_bytes(const Accelerated& plan);

}  // namespace tilewright::core
