#include "tilewright/callable.h"

#include <algorithm>

#include "frontend/api/arguments.h"
#include "frontend/api/outputs.h"
#include "support/error.h"

namespace tilewright {

struct detail::CallableState {
    PipelineState pipeline;
    std::shared_ptr<const CompiledPipeline> code;
    /// The inputs, then the outputs.
    std::vector<Argument> arguments;
    /// The program's name for each input.
    std::vector<core::Symbol> names;
};

namespace {

using detail::CallableState;
using detail::CallArgument;

const CallableState& defined_state(const Callable& callable, const SourceLocation& where) {
    if (callable.defined()) return *detail::Access::state(callable);
    core::fail(where, "an undefined Callable is used\n  get one from compile_to_callable");
}

void check_kind(const Argument& argument, const CallArgument& value, const SourceLocation& where) {
    if (argument.is_scalar() ? value.scalar.expr().defined() : value.buffer.defined()) return;
    core::fail_run(where, "the argument `{}` needs {}", argument.name,
                   argument.is_scalar() ? "a number" : "an allocated buffer");
}

}  // namespace

Callable detail::Runnable::compile_to_callable(const Arguments& inputs, const Target& target,
                                               const Where& where) const {
    auto state = std::make_shared<CallableState>();
    state->pipeline = pipeline_of(*this, where);
    state->code = state->pipeline.cache->get(state->pipeline, target);
    state->names = match_arguments(state->code->built, inputs, where);
    state->arguments = inputs;
    for (const auto& output : state->pipeline.outputs) {
        for (int i = 0; i < std::ssize(output->types); ++i)
            state->arguments.push_back(to_argument(output, i));
    }
    Callable callable;
    Access::state(callable) = std::move(state);
    return callable;
}

const std::vector<Argument>& Callable::arguments() const {
    return defined_state(*this, {}).arguments;
}

int Callable::call(const std::vector<CallArgument>& values, const SourceLocation& where) const {
    const auto& [pipeline, code, expected, names] = defined_state(*this, where);
    if (values.size() != expected.size()) {
        core::fail_run(where, "the Callable takes {} arguments, outputs included, but is given {}",
                       expected.size(), values.size());
    }
    std::vector<Buffer<const void>> outputs;
    for (size_t i = 0; i < values.size(); ++i) {
        check_kind(expected[i], values[i], where);
        if (i >= names.size()) outputs.push_back(values[i].buffer);
    }
    const core::Program& program = code->built.program;
    core::Arguments arguments;
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        const size_t given = std::ranges::find(names, program.inputs[i].name) - names.begin();
        arguments.inputs.push_back(given < names.size()
                                       ? values[given].buffer.raw_buffer()
                                       : code->built.inputs[i]->buffer().raw_buffer());
    }
    for (const core::Parameter& parameter : program.parameters) {
        const size_t given = std::ranges::find(names, parameter.name) - names.begin();
        arguments.parameters.push_back(
            detail::to_scalar(values[given].scalar, parameter.type, expected[given].name, where));
    }
    arguments.outputs = detail::check_outputs(pipeline, outputs, where);
    code->executable.run(arguments);
    return 0;
}

}  // namespace tilewright
