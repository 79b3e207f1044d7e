#include "tilewright/pipeline.h"

#include <algorithm>
#include <iostream>

#include "frontend/api/arguments.h"
#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "frontend/api/outputs.h"
#include "frontend/api/record.h"
#include "frontend/api/schedule_source.h"
#include "support/error.h"
#include "text/text.h"

namespace tilewright {
namespace detail {
namespace {

/// `Executable::run` or `Executable::interpret`.
using Engine = void (core::Executable::*)(const core::Arguments&) const;

CurrentArguments complete_arguments(const BuiltProgram& built, const SourceLocation& where) {
    CurrentArguments arguments(built);
    for (size_t i = 0; i < built.inputs.size(); ++i) {
        if (arguments.inputs[i]) continue;
        core::fail_run(where,
                       "the ImageParam `{}`, declared at {}, has no buffer\n"
                       "  give it one with set()",
                       built.inputs[i]->label(), built.inputs[i]->where.to_string());
    }
    return arguments;
}

void fill(Engine engine, const PipelineState& pipeline, const OutputBuffers& outputs,
          const Target& target, const SourceLocation& where) {
    auto descriptors = check_outputs(pipeline, outputs.buffers, where);
    const auto code = pipeline.cache->get(pipeline, target);
    CurrentArguments arguments = complete_arguments(code->built, where);
    arguments.outputs = std::move(descriptors);
    (code->executable.*engine)(arguments);
}

Realization produce(Engine engine, const PipelineState& pipeline, const std::vector<int>& sizes,
                    const Target& target, const SourceLocation& where) {
    std::vector<Outline> wanted = outline_outputs(pipeline, sizes, where);
    const auto code = pipeline.cache->get(pipeline, target);
    CurrentArguments arguments = complete_arguments(code->built, where);
    std::vector<Buffer<>> buffers = allocate_outputs(*code, arguments, std::move(wanted));
    for (const Buffer<>& buffer : buffers) arguments.outputs.push_back(buffer.raw_buffer());
    (code->executable.*engine)(arguments);
    for (Buffer<>& buffer : buffers) {
        for (int d = 0; d < std::ssize(sizes); ++d) buffer.crop(d, 0, sizes[d]);
    }
    return Realization(std::move(buffers));
}

bool same_range(const tw_dimension& a, const tw_dimension& b) {
    return a.min == b.min && a.extent == b.extent;
}

void allocate_inputs(const CompiledPipeline& code, std::vector<const tw_buffer*> outputs,
                     const SourceLocation& where) {
    const auto& inputs = code.built.inputs;
    CurrentArguments arguments(code.built);
    arguments.outputs = std::move(outputs);
    std::map<size_t, Outline> missing;
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (!arguments.inputs[i]) missing.emplace(i, Outline(inputs[i]->types[0], {}));
    }
    // What is needed of one input may depend on the shape of another, or on its own.
    constexpr int most_rounds = 16;
    bool is_settled = false;
    for (int round = 0; !is_settled; ++round) {
        if (round == most_rounds) {
            core::fail_run(where,
                           "the region needed of an input grows with the input's own shape\n"
                           "  give it a buffer with set()");
        }
        const auto required = code.executable.required(arguments);
        is_settled = true;
        for (auto& [i, outline] : missing) {
            if (!std::ranges::equal(required[i], outline.shape(), same_range)) is_settled = false;
            outline = Outline(outline.type(), required[i]);
            arguments.inputs[i] = outline.descriptor();
        }
    }
    for (const auto& [i, outline] : missing) {
        inputs[i]->set_buffer(new_buffer(outline.type(), outline.shape()));
    }
}

core::Compilation compile(const Runnable& runnable, const Target& target,
                          const SourceLocation& where) {
    const PipelineState pipeline = pipeline_of(runnable, where);
    return pipeline.cache->get(pipeline, target)->executable.compile();
}

}  // namespace

Realization Runnable::realize(const std::vector<int>& sizes, const Target& target,
                              const Where& where) const {
    return produce(&core::Executable::run, pipeline_of(*this, where), sizes, target, where);
}

void Runnable::realize(const OutputBuffers& outputs, const Target& target,
                       const Where& where) const {
    fill(&core::Executable::run, pipeline_of(*this, where), outputs, target, where);
}

Realization Runnable::interpret(const std::vector<int>& sizes, const Target& target,
                                const Where& where) const {
    return produce(&core::Executable::interpret, pipeline_of(*this, where), sizes, target, where);
}

void Runnable::interpret(const OutputBuffers& outputs, const Target& target,
                         const Where& where) const {
    fill(&core::Executable::interpret, pipeline_of(*this, where), outputs, target, where);
}

void Runnable::infer_input_bounds(const std::vector<int>& sizes, const Target& target,
                                  const Where& where) const {
    const PipelineState pipeline = pipeline_of(*this, where);
    std::vector<Outline> outlines = outline_outputs(pipeline, sizes, where);
    std::vector<const tw_buffer*> outputs(outlines.size());
    std::ranges::transform(outlines, outputs.begin(), &Outline::descriptor);
    allocate_inputs(*pipeline.cache->get(pipeline, target), std::move(outputs), where);
}

void Runnable::infer_input_bounds(const OutputBuffers& outputs, const Target& target,
                                  const Where& where) const {
    const PipelineState pipeline = pipeline_of(*this, where);
    auto descriptors = check_outputs(pipeline, outputs.buffers, where);
    allocate_inputs(*pipeline.cache->get(pipeline, target), std::move(descriptors), where);
}

void Runnable::compile_jit(const Target& target, const Where& where) const {
    const PipelineState pipeline = pipeline_of(*this, where);
    pipeline.cache->get(pipeline, target)->executable.prepare();
}

std::string Runnable::to_text(const Where& where) const {
    const PipelineState pipeline = pipeline_of(*this, where);
    const BuiltProgram built = build_program(pipeline);
    return core::print_text(built.program, built.directives, built.autoschedule);
}

PipelineText Runnable::serialize(const Where& where) const {
    const auto pipeline = std::make_shared<const PipelineState>(pipeline_of(*this, where));
    return text_of(build_program(*pipeline), pipeline);
}

std::string Runnable::schedule_text(const Target& target, const Where& where) const {
    return schedule_text(ScheduleLanguage::Tw, target, where);
}

std::string Runnable::schedule_text(ScheduleLanguage language, const Target& target,
                                    const Where& where) const {
    const core::Compilation compiled = compile(*this, target, where);
    return schedule_source(pipeline_of(*this, where), compiled.directives, compiled.assumptions,
                           language);
}

void Runnable::print_loop_nest(const Target& target, const Where& where) const {
    std::cout << compile(*this, target, where).schedule_tree << std::flush;
}

}  // namespace detail

using detail::Access;

detail::OutputBuffers::OutputBuffers(const Realization& realization)
    : buffers(realization.begin(), realization.end()) {}

AutoschedulerParams::AutoschedulerParams(std::string scheduler,
                                         std::map<std::string, std::string> settings)
    : name(std::move(scheduler)), extra(std::move(settings)) {}

std::string AutoschedulerParams::to_string() const {
    std::string text = name.empty() ? "" : "autoscheduler=" + name;
    for (const auto& [key, value] : extra) text += fmt::format(" autoscheduler.{}={}", key, value);
    return text;
}

Pipeline::Pipeline(const Func& output) : Pipeline(std::vector{output}) {}

Pipeline::Pipeline(std::initializer_list<Func> outputs) : Pipeline(std::vector(outputs)) {}

Pipeline::Pipeline(const std::vector<Func>& outputs) {
    auto pipeline = std::make_shared<detail::PipelineState>();
    for (const Func& output : outputs) pipeline->outputs.push_back(Access::state(output));
    pipeline->cache = std::make_shared<detail::PipelineCache>();
    Access::pipeline(*this) = std::move(pipeline);
}

bool Pipeline::defined() const {
    return Access::pipeline(*this) != nullptr;
}

std::vector<Func> Pipeline::outputs() const {
    std::vector<Func> funcs;
    if (!defined()) return funcs;
    for (const auto& output : Access::pipeline(*this)->outputs)
        funcs.push_back(Access::func(output));
    return funcs;
}

void Pipeline::add_requirement(const Operand& condition, const detail::Message& message) {
    const SourceLocation where = condition.where();
    if (!defined()) core::fail(where, "an undefined Pipeline is used\n  construct it from a Func");
    const Expr requirement = detail::require_message(condition, true, message);
    detail::check_uniform(requirement, "a requirement", where);
    Access::pipeline(*this)->requirements.push_back(requirement);
    ++Access::pipeline(*this)->revision;
}

Pipeline& Pipeline::autoschedule(const std::string& machine, const SourceLocation& where) {
    if (!defined()) core::fail(where, "an undefined Pipeline is used\n  construct it from a Func");
    detail::merge_request(Access::pipeline(*this)->autoschedule,
                          detail::checked_request(machine, where));
    ++Access::pipeline(*this)->revision;
    return *this;
}

AutoSchedulerResults Pipeline::apply_autoscheduler(const Target& target,
                                                   const AutoschedulerParams& params,
                                                   const SourceLocation& where) const {
    detail::pipeline_of(*this, where);
    Access::pipeline(*this)->is_automatic = true;
    ++Access::pipeline(*this)->revision;
    return {target, params, schedule_text(target, where)};
}

}  // namespace tilewright
