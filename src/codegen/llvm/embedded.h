// Files that cmake/runtime.cmake builds into the compiler.
#pragma once

#include <string_view>

namespace tilewright::core {

/// All of src/runtime.
std::string_view runtime_bitcode();
/// The text of HalideRuntime.h.
std::string_view runtime_header();

}  // namespace tilewright::core
