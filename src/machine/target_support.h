#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/processor.h"
#include "tilewright/target.h"

namespace tilewright::core {

/// Refuses a target that no code can be generated for, and says what is in the way.
void check_supported(const Target& target);

/// What a processor needs to run the code for a supported target.
runtime::InstructionSet instruction_set(const Target& target);

/// `target`, for a processor with just these instructions.
Target with_instruction_set(Target target, runtime::InstructionSet set);

/// Whether it has another architecture than this computer, and so runs in an emulator.
bool is_foreign(const Target& target);
bool runs_natively(const Target& target);

/// The DSP beside a CPU target that has `hvx`.
std::optional<Target> offload_target(const Target& target);

/// Whether some of its code may run in an emulator, whose times say nothing of hardware.
inline bool uses_emulator(const Target& target) {
    return is_foreign(target) || offload_target(target);
}

/// Targets with commas between them.
std::vector<Target> parse_targets(std::string_view text, const SourceLocation& where);

}  // namespace tilewright::core
