#include "frontend/api/build_program.h"

#include <algorithm>

#include "frontend/api/arrays.h"
#include "frontend/api/build_directives.h"
#include "frontend/api/record.h"
#include "program/validate.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

core::Array to_array(const ArrayState& state, bool is_callers, const Names& names) {
    core::Array array = {names.of(state), state.types[0], {}, {}, state.where};
    for (int d = 0; d < state.rank; ++d) {
        array.axes.push_back(names.of(state.axes[d], state));
        array.estimates.emplace_back();
        if (state.estimates.contains(d)) array.estimates[d] = state.estimates.at(d);
    }
    if (!is_callers) return array;
    for (core::ShapeConstraint constraint : state.constraints) {
        if (constraint.dimension >= state.rank) {
            core::fail(constraint.where, "`{}` has no dimension {}: it has {}, counted from 0",
                       array.name, constraint.dimension, state.rank);
        }
        constraint.value = names.rename(constraint.value, &state, constraint.where);
        array.constraints.push_back(std::move(constraint));
    }
    return array;
}

core::Array to_input(const InputState& input, const Names& names) {
    core::Array array = to_array(input, true, names);
    array.is_constant = input.is_constant;
    const Buffer<> buffer = input.buffer();
    for (int d = 0; input.is_fixed && d < std::min(input.rank, buffer.dimensions()); ++d) {
        array.estimates[d] = {buffer.min(d), buffer.extent(d)};
    }
    return array;
}

core::Update to_update(core::Update update, const FuncState& func, const Names& names) {
    const auto rename = [&](core::Expr& e) { e = names.rename(e, &func, update.where); };
    std::ranges::for_each(update.coordinates, rename);
    std::ranges::for_each(update.conditions, rename);
    rename(update.value);
    for (core::ReductionAxis& axis : update.domain) {
        axis.name = names.of(axis.name, func);
        rename(axis.min);
        rename(axis.extent);
    }
    return update;
}

core::Iteration to_iteration(const FuncState& func, const Names& names) {
    const auto rename = [&](const core::Expr& e) { return names.rename(e, &func, func.where); };
    const auto array = [&](core::Symbol symbol) {
        return rename(core::element(func.types[0], symbol, 0, {}))->name;
    };
    core::Iteration iteration = *func.iteration;
    iteration.step = array(iteration.step);
    iteration.state = array(iteration.state);
    iteration.count = rename(iteration.count);
    for (auto& side : iteration.box) side = {rename(side.first), rename(side.second)};
    return iteration;
}

core::Stage to_stage(const FuncState& func, const PipelineState& pipeline, const Names& names) {
    const auto& outputs = pipeline.outputs;
    const auto output = std::ranges::find(outputs, &func, &std::shared_ptr<FuncState>::get);
    const bool is_output = output != outputs.end();
    core::Stage stage{to_array(func, is_output, names), names.rename(func.value, &func, func.where),
                      is_output};
    if (is_output) stage.output_position = static_cast<int>(output - outputs.begin());
    for (const auto& [d, bound] : func.bounds) {
        stage.bounds[d] = {names.rename(bound.first, &func, bound.where),
                           names.rename(bound.last, &func, bound.where), bound.where};
    }
    for (const core::Update& update : func.updates)
        stage.updates.push_back(to_update(update, func, names));
    if (func.iteration) stage.iteration = to_iteration(func, names);
    return stage;
}

void require_range(const ParamState& param, const Names& names, core::Program& program) {
    const core::Expr value = core::variable(names.of(param), param.type);
    for (const bool is_max : {false, true}) {
        const core::Expr limit = names.rename(is_max ? param.max : param.min, nullptr, param.where);
        if (!limit) continue;
        const core::Expr holds = core::make(
            core::Op::Le, Bool(), is_max ? std::vector{value, limit} : std::vector{limit, value});
        const std::vector<core::MessagePart> parts = {
            fmt::format("the Param `{}` is", names.of(param)), value,
            is_max ? "but must be at most" : "but must be at least", limit};
        program.requirements.push_back(core::effect(
            core::Op::Require, core::int_constant(Bool(), 1), holds, parts, param.where));
    }
}

}  // namespace

std::vector<const Entity*> entities_of(const PipelineState& pipeline) {
    std::vector<const Owner*> roots;
    roots.reserve((2 * pipeline.outputs.size()) + pipeline.requirements.size());
    for (const auto& output : pipeline.outputs)
        roots.insert(roots.end(), {output.get(), &output->root()});
    for (const Expr& requirement : pipeline.requirements)
        roots.push_back(Access::state(requirement).get());
    return reachable_entities(std::move(roots));
}

PipelineState pipeline_of(const Runnable& runnable, const SourceLocation& where) {
    const auto& func = Access::state(runnable);
    const auto& shared = Access::pipeline(runnable);
    if (!func && !shared)
        core::fail(where, "an undefined Pipeline is used\n  construct it from a Func");
    PipelineState pipeline =
        shared ? *shared : PipelineState{.outputs = {func}, .cache = func->cache};
    if (pipeline.outputs.empty()) core::fail(where, "a Pipeline needs at least one output");
    for (const auto& output : pipeline.outputs) {
        const auto source = source_of(output, where);
        if (output->origin && !output->updates.empty()) {
            core::fail(where, "`{}` is a clone with updates, and cannot be an output\n  use `{}`",
                       output->label(), source->label());
        }
        if (std::ranges::count(pipeline.outputs, output) > 1) {
            core::fail(where, "`{}` is an output twice\n  define a second Func from it",
                       output->label());
        }
    }
    return pipeline;
}

BuiltProgram build_program(const PipelineState& pipeline) {
    BuiltProgram built;
    built.entities = entities_of(pipeline);
    const Members members = find_members(pipeline, built.entities);
    const Names names(members);
    core::Program program;
    for (const Entity* entity : members.entities) {
        if (const auto* input = dynamic_cast<const InputState*>(entity)) {
            built.inputs.push_back(input);
            program.inputs.push_back(to_input(*input, names));
        } else if (const auto* param = dynamic_cast<const ParamState*>(entity)) {
            built.params.push_back(param);
            program.parameters.push_back(
                {names.of(*param), param->type, param->value, param->estimate, param->where});
            require_range(*param, names, program);
        } else if (const auto& func = dynamic_cast<const FuncState&>(*entity);
                   !func.origin || members.outputs.contains(&func)) {
            program.stages.push_back(to_stage(func, pipeline, names));
            for (const core::Expr& requirement : func.requirements)
                program.requirements.push_back(names.rename(requirement, nullptr, func.where));
        }
    }
    for (const Expr& requirement : pipeline.requirements) {
        program.requirements.push_back(names.rename(Access::state(requirement)->expr, nullptr, {}));
    }
    built.directives = build_directives(members, names);
    for (const auto& [array, directive] : members.directives) {
        if (directive->level) built.levels.push_back(directive->level);
    }
    for (const Entity* entity : members.entities) {
        if (const auto* func = dynamic_cast<const FuncState*>(entity))
            merge_request(built.autoschedule, func->autoschedule);
    }
    merge_request(built.autoschedule, pipeline.autoschedule);
    built.program = core::validate(std::move(program));
    return built;
}

}  // namespace tilewright::detail
