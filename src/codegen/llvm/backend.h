#pragma once

#include <string>

#include "lower/lower.h"
#include "tilewright/target.h"

namespace tilewright::core {

/// The one symbol that a module exports. Its signature is `JitModule::Entry`.
constexpr const char* entry_name = "tw_entry";

enum class Artifact : uint8_t { object, assembly };

std::string compile_module(const LoopProgram& program, const Target& target, Artifact artifact);

}  // namespace tilewright::core
