#pragma once

#include "fuzz/check.h"

namespace tilewright::core::fuzz {

/// Greedily drops calls, directives, updates, assertions and operations, and reduces sizes, while
/// `still_fails` holds.
Trial shrink(Trial trial, const std::function<bool(const Trial&)>& still_fails);

}  // namespace tilewright::core::fuzz
