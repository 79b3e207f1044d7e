#include "frontend/api/pipeline_cache.h"

namespace tilewright::detail {
namespace {

/// Revisions only grow, so the sum changes whenever one does.
uint64_t revision_of(const BuiltProgram& built) {
    uint64_t sum = 0;
    for (const Entity* entity : built.entities) sum += entity->revision;
    return sum;
}

}  // namespace

CompiledPipeline::CompiledPipeline(const FuncState& output, const Target& machine)
    : built(build_program(output)),
      target(machine),
      revision(revision_of(built)),
      executable(built.program, built.directives, machine) {}

std::shared_ptr<const CompiledPipeline> PipelineCache::get(const FuncState& output,
                                                           const Target& target) {
    const std::scoped_lock lock(mutex_);
    if (!latest_ || latest_->target != target || latest_->revision != revision_of(latest_->built)) {
        latest_ = std::make_shared<const CompiledPipeline>(output, target);
    }
    return latest_;
}

}  // namespace tilewright::detail
