#pragma once

#include <string>

namespace tilewright::core::fuzz {

/// Compiles C, loads it into this process for good, and gives a handle for `dlsym`. `compiler` is a
/// command with its flags. Throws if it fails or warns.
void* load_c(const std::string& code, const std::string& compiler, std::string_view flags = "");

}  // namespace tilewright::core::fuzz
