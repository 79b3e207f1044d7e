#include "tilewright/pipeline.h"

#include <iostream>

#include "frontend/api/arrays.h"
#include "frontend/api/pipeline_cache.h"
#include "support/error.h"
#include "text/text.h"

namespace tilewright {
namespace detail {
namespace {

void check_output_rank(const FuncState& output, int rank, const SourceLocation& where) {
    if (rank == output.rank()) return;
    core::fail_run(where, "`{}` has {} dimensions, but is realized with {}", output.label(),
                   output.rank(), rank);
}

Buffer<> new_output(const FuncState& output, const std::vector<int>& sizes,
                    const SourceLocation& where) {
    check_output_rank(output, static_cast<int>(sizes.size()), where);
    for (const int size : sizes) {
        if (size >= 0) continue;
        core::fail_run(where, "`{}` is realized with the negative size {}", output.label(), size);
    }
    return {output.type, sizes};
}

void check_output(const FuncState& output, const Buffer<>& buffer, const SourceLocation& where) {
    if (!buffer.defined()) {
        core::fail_run(where, "`{}` is realized into an undefined Buffer\n  allocate it first",
                       output.label());
    }
    check_output_rank(output, buffer.dimensions(), where);
    if (buffer.type() != output.type) {
        core::fail_run(where,
                       "`{}` is {}, but is realized into a buffer of {}\n"
                       "  cast its value, or change the type of the buffer",
                       output.label(), output.type.to_string(), buffer.type().to_string());
    }
}

core::Arguments gather_arguments(const BuiltProgram& built, const Buffer<>& output,
                                 const SourceLocation& where) {
    core::Arguments arguments;
    arguments.inputs.reserve(built.inputs.size());
    for (const InputState* input : built.inputs) {
        if (!input->buffer.defined()) {
            core::fail_run(where,
                           "the ImageParam `{}`, declared at {}, has no buffer\n"
                           "  give it one with set()",
                           input->label(), input->where.to_string());
        }
        arguments.inputs.push_back(input->buffer.raw_buffer());
    }
    arguments.parameters.reserve(built.params.size());
    for (const ParamState* param : built.params) arguments.parameters.push_back(param->current());
    arguments.outputs = {output.raw_buffer()};
    return arguments;
}

}  // namespace

const FuncState& Runnable::defined_output(const SourceLocation& where) const {
    if (!state_) core::fail(where, "an undefined Pipeline is used\n  construct it from a Func");
    require_definition(*state_, where);
    return *state_;
}

void Runnable::run(Engine engine, const Buffer<>& output, const Target& target,
                   const SourceLocation& where) const {
    check_output(defined_output(where), output, where);
    const auto code = compiled(target, where);
    const core::Arguments arguments = gather_arguments(code->built, output, where);
    if (engine == Engine::compiled) {
        code->executable.run(arguments);
    } else {
        code->executable.interpret(arguments);
    }
}

Realization Runnable::realize(const std::vector<int>& sizes, const Target& target,
                              const SourceLocation& where) const {
    const Buffer<> output = new_output(defined_output(where), sizes, where);
    run(Engine::compiled, output, target, where);
    return Realization(output);
}

Realization Runnable::interpret(const std::vector<int>& sizes, const Target& target,
                                const SourceLocation& where) const {
    const Buffer<> output = new_output(defined_output(where), sizes, where);
    run(Engine::interpreter, output, target, where);
    return Realization(output);
}

std::shared_ptr<const CompiledPipeline> Runnable::compiled(const Target& target,
                                                           const SourceLocation& where) const {
    const FuncState& output = defined_output(where);
    return cache_->get(output, target);
}

void Runnable::compile_jit(const Target& target, const SourceLocation& where) const {
    compiled(target, where)->executable.compile();
}

std::string Runnable::to_text(const SourceLocation& where) const {
    const BuiltProgram built = build_program(defined_output(where));
    return core::print_text(built.program, built.directives);
}

std::string Runnable::schedule_text(const Target& target, const SourceLocation& where) const {
    return core::print_directives(compiled(target, where)->executable.compile().directives);
}

void Runnable::print_loop_nest(const Target& target, const SourceLocation& where) const {
    std::cout << compiled(target, where)->executable.compile().schedule_tree << std::flush;
}

const AnyBuffer& only_buffer(const Realization& realization) {
    return realization[0];
}

}  // namespace detail

Pipeline::Pipeline(const Func& output)
    : Runnable(detail::Access::state(output), std::make_shared<detail::PipelineCache>()) {}

bool Pipeline::defined() const {
    return detail::Access::state(*this) != nullptr;
}

std::vector<Func> Pipeline::outputs() const {
    if (!defined()) return {};
    return {detail::Access::func(detail::Access::state(*this))};
}

}  // namespace tilewright
