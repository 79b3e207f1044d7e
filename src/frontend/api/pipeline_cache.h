#pragma once

#include "driver/executable.h"
#include "frontend/api/build_program.h"
#include "frontend/api/editions.h"

namespace tilewright::detail {

struct CompiledPipeline {
    CompiledPipeline(const PipelineState& pipeline, const Target& machine);

    BuiltProgram built;
    Target target;
    /// The sum of its parts' revisions when it was built.
    uint64_t revision;
    core::Executable executable;
    mutable LastBuffers last_buffers;
};

/// The parameters as they are set now, and a null pointer for each input that has no buffer.
struct CurrentArguments : core::Arguments {
    explicit CurrentArguments(const BuiltProgram& built);

    std::vector<Buffer<>> held;
    StampedBuffers stamped;
};

/// The code for one pipeline, for as long as it is up to date.
class PipelineCache {
public:
    std::shared_ptr<const CompiledPipeline> get(const PipelineState& pipeline,
                                                const Target& target);

private:
    /// No lock is held while a program is built, so none stays held in the child of a fork.
    std::atomic<std::shared_ptr<const CompiledPipeline>> latest_;
};

}  // namespace tilewright::detail
