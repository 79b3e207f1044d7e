#pragma once

#include <mutex>

#include "lower/lower.h"
#include "tilewright/runtime.h"
#include "tilewright/target.h"

namespace tilewright::core {

/// A loop program for another architecture. Each run starts qemu-user, and copies the buffers there
/// and back.
class EmulatedCode {
public:
    /// `loops` outlive it.
    EmulatedCode(const LoopProgram& loops, const Target& target);

    /// As `JitModule::Entry`. A failure of the emulator or a crash in it is an error, which leaves
    /// the outputs untouched.
    int run(std::span<const tw_buffer* const> buffers, std::span<const uint64_t> parameters,
            std::span<int64_t> report) const;

private:
    const LoopProgram& loops_;
    Target target_;
    std::string object_;
    /// Code that is only read needs no linker.
    mutable std::once_flag links_;
    mutable std::string program_;
};

}  // namespace tilewright::core
