// Files that cmake/runtime.cmake builds into the compiler.
#pragma once

#include <string_view>

namespace tilewright::core {

/// The bitcode that a library carries. Those for Linux are empty where the build lacked the
/// headers.
std::string_view x86_64_runtime();
std::string_view aarch64_runtime();
std::string_view hexagon_runtime();
/// Objects that make a program for the emulator of a pipeline's.
std::string_view aarch64_guest();
std::string_view hexagon_guest();
/// The text of HalideRuntime.h.
std::string_view runtime_header();

}  // namespace tilewright::core
