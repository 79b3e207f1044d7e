#include "frontend/api/pipeline_cache.h"

namespace tilewright::detail {
namespace {

/// Revisions only grow, so the sum changes whenever one does.
uint64_t revision_of(const PipelineState& pipeline, const BuiltProgram& built) {
    uint64_t sum = pipeline.revision;
    for (const Entity* entity : built.entities) sum += entity->revision;
    for (const auto& level : built.levels) sum += level->revision;
    return sum;
}

}  // namespace

CompiledPipeline::CompiledPipeline(const PipelineState& pipeline, const Target& machine)
    : built(build_program(pipeline)),
      target(machine),
      revision(revision_of(pipeline, built)),
      executable(built.program, built.directives, machine,
                 {.autoschedule = built.autoschedule, .uses_disk_cache = true}) {}

CurrentArguments::CurrentArguments(const BuiltProgram& built) {
    held.reserve(built.inputs.size());
    inputs.reserve(built.inputs.size());
    parameters.reserve(built.params.size());
    for (const InputState* input : built.inputs) {
        const Buffer<>& buffer = held.emplace_back(input->buffer());
        inputs.push_back(buffer.defined() ? buffer.raw_buffer() : nullptr);
        if (input->is_constant && buffer.defined())
            inputs.back() = stamped.add(*inputs.back(), input->edition());
    }
    for (const ParamState* param : built.params) parameters.push_back(param->current());
}

std::shared_ptr<const CompiledPipeline> PipelineCache::get(const PipelineState& pipeline,
                                                           const Target& target) {
    const auto is_current = [&](const std::shared_ptr<const CompiledPipeline>& code) {
        return code && code->target == target &&
               code->revision == revision_of(pipeline, code->built);
    };
    auto latest = latest_.load();
    if (is_current(latest)) return latest;
    auto fresh = std::make_shared<const CompiledPipeline>(pipeline, target);
    // Threads that arrive together share the first one's, and so generate its code once.
    return latest_.compare_exchange_strong(latest, fresh) || !is_current(latest) ? fresh : latest;
}

}  // namespace tilewright::detail
