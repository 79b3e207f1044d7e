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
    /// Where each of the program's inputs and parameters is among the arguments. A Buffer that was
    /// left out is at `first_output`.
    std::vector<size_t> input_places;
    std::vector<size_t> parameter_places;
    size_t first_output = 0;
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
    const std::vector<core::Symbol> names = match_arguments(state->code->built, inputs, where);
    const core::Program& program = state->code->built.program;
    for (const core::Array& input : program.inputs)
        state->input_places.push_back(std::ranges::find(names, input.name) - names.begin());
    for (const core::Parameter& parameter : program.parameters)
        state->parameter_places.push_back(std::ranges::find(names, parameter.name) - names.begin());
    state->first_output = inputs.size();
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

PipelineText Callable::serialize() const {
    return detail::text_of(defined_state(*this, {}).code->built, state_);
}

int Callable::call(const std::vector<CallArgument>& values, const SourceLocation& where) const {
    const CallableState& state = defined_state(*this, where);
    const std::vector<Argument>& expected = state.arguments;
    if (values.size() != expected.size()) {
        core::fail_run(where, "the Callable takes {} arguments, outputs included, but is given {}",
                       expected.size(), values.size());
    }
    std::vector<Buffer<const void>> outputs;
    outputs.reserve(values.size() - state.first_output);
    for (size_t i = 0; i < values.size(); ++i) {
        check_kind(expected[i], values[i], where);
        if (i >= state.first_output) outputs.push_back(values[i].buffer);
    }
    core::Arguments arguments;
    detail::StampedBuffers stamped;
    arguments.inputs.reserve(state.input_places.size());
    for (const size_t given : state.input_places) {
        const size_t place = arguments.inputs.size();
        const detail::InputState& input = *state.code->built.inputs[place];
        arguments.inputs.push_back(given < state.first_output ? values[given].buffer.raw_buffer()
                                                              : input.buffer().raw_buffer());
        if (!state.code->built.program.inputs[place].is_constant) continue;
        const uint64_t edition = given < state.first_output ? state.code->last_buffers.edition_of(
                                                                  input, values[given].buffer)
                                                            : input.edition();
        arguments.inputs[place] = stamped.add(*arguments.inputs[place], edition);
    }
    arguments.parameters.reserve(state.parameter_places.size());
    for (const size_t given : state.parameter_places) {
        arguments.parameters.push_back(detail::to_scalar(values[given].scalar, expected[given].type,
                                                         expected[given].name, where));
    }
    arguments.outputs = detail::check_outputs(state.pipeline, outputs, where);
    state.code->executable.run(arguments);
    return 0;
}

}  // namespace tilewright
