#pragma once

#include "driver/executable.h"
#include "frontend/api/build_program.h"

namespace tilewright::detail {

struct CompiledPipeline {
    CompiledPipeline(const FuncState& output, const Target& machine);

    BuiltProgram built;
    Target target;
    /// The sum of the entities' revisions when it was built.
    uint64_t revision;
    core::Executable executable;
};

/// The code for one output, for as long as it is up to date.
class PipelineCache {
public:
    std::shared_ptr<const CompiledPipeline> get(const FuncState& output, const Target& target);

private:
    std::mutex mutex_;
    std::shared_ptr<const CompiledPipeline> latest_;
};

}  // namespace tilewright::detail
