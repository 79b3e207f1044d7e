// `explain`, for a Func or a Pipeline.
#include "driver/explain.h"
#include "driver/planning.h"
#include "frontend/api/outputs.h"

namespace tilewright::detail {
namespace {

core::Explanation explain_pipeline(const PipelineState& pipeline, const std::vector<int>& sizes,
                                   const Target& target, const std::string& machine,
                                   const SourceLocation& where, bool has_details = false) {
    const BuiltProgram built = build_program(pipeline);
    core::ExplainOptions options;
    options.machine = core::requested_machine(
        machine.empty() ? built.autoschedule : core::AutoscheduleRequest{machine, where});
    options.has_details = has_details;
    options.fills_in = built.autoschedule.has_value();

    std::vector<Buffer<>> held;
    for (const InputState* input : built.inputs) {
        const Buffer<>& buffer = held.emplace_back(input->buffer());
        options.known.inputs.push_back(buffer.defined() ? buffer.raw_buffer() : nullptr);
    }
    for (const ParamState* param : built.params) options.known.parameters.push_back(param->value);
    if (!sizes.empty()) {
        const std::vector<Outline> outlines = outline_outputs(pipeline, sizes, where);
        std::vector<core::Estimate> sides;
        for (const tw_dimension& d : outlines[0].shape()) sides.push_back({d.min, d.extent});
        options.known.outputs.assign(pipeline.outputs.size(), sides);
    }
    return core::explain(built.program, built.directives, target, options);
}

}  // namespace

std::string Runnable::explain(const std::vector<int>& sizes, const Target& target,
                              const std::string& machine, const Where& where) const {
    return core::to_text(
        explain_pipeline(pipeline_of(*this, where), sizes, target, machine, where));
}

std::string Runnable::explain_json(const std::vector<int>& sizes, const Target& target,
                                   const std::string& machine, const Where& where) const {
    return core::to_json(
        explain_pipeline(pipeline_of(*this, where), sizes, target, machine, where));
}

std::string Runnable::explain_html(const std::vector<int>& sizes, const Target& target,
                                   const std::string& machine,
                                   const std::map<std::string, std::string>& sources,
                                   const Where& where) const {
    return core::to_html(
        explain_pipeline(pipeline_of(*this, where), sizes, target, machine, where, true), sources);
}

}  // namespace tilewright::detail
