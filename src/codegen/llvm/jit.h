#pragma once

#include <memory>
#include <string>

#include "lower/lower.h"
#include "tilewright/target.h"

namespace tilewright::core {

/// A loop program as machine code in this process.
class JitModule {
public:
    /// `buffers` and `parameters` are in the loop program's order, and each parameter is the bits
    /// of a `Scalar`. Returns 0 or a status, with the failure's values in `report`.
    using Entry = int (*)(const tw_buffer* const* buffers, const uint64_t* parameters,
                          int64_t* report);

    JitModule(const LoopProgram& program, const Target& target);
    /// From what `compile_in_parts` gave, and the size of `LoopProgram::kept`.
    JitModule(const std::vector<std::string>& objects, size_t kept_slots);

    Entry entry() const { return entry_; }

private:
    std::shared_ptr<void> code_;
    Entry entry_ = nullptr;
};

/// What generated code depends on, beside its loops and its target.
std::string backend_identity();

std::string to_assembly(const LoopProgram& program, const Target& target);

}  // namespace tilewright::core
