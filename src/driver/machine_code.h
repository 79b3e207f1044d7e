#pragma once

#include <optional>

#include "codegen/llvm/jit.h"
#include "driver/emulated_code.h"

namespace tilewright::core {

/// All that it takes to run a loop program in this process.
struct ObjectCode {
    std::vector<std::string> objects;
    size_t kept_slots = 0;
    std::vector<Failure> failures;
    size_t report_size = 0;
};

ObjectCode compile_objects(const LoopProgram& loops, const Target& target);

/// Loops that are ready to run, here or in an emulator.
class MachineCode {
public:
    explicit MachineCode(ObjectCode code);
    /// For a foreign target. `loops` outlive it.
    MachineCode(const LoopProgram& loops, const Target& target);

    /// Null on success.
    const Failure* run(const std::vector<const tw_buffer*>& buffers,
                       const std::vector<Scalar>& parameters, std::vector<int64_t>& report) const;

private:
    std::vector<Failure> failures_;
    size_t report_size_;
    std::optional<JitModule> module_;
    std::optional<EmulatedCode> emulated_;
};

}  // namespace tilewright::core
