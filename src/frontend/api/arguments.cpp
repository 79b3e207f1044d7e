#include "frontend/api/arguments.h"

#include <algorithm>

#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "support/error.h"
#include "text/text.h"

namespace tilewright {
namespace detail {
namespace {

Expr to_constant(const std::optional<core::Scalar>& value) {
    return value ? wrap(core::constant(*value), {}, {}) : Expr();
}

Argument describe(const Entity& entity, int component) {
    if (const auto* param = dynamic_cast<const ParamState*>(&entity)) {
        return {param->label(), Argument::InputScalar, param->type, 0};
    }
    const auto& array = dynamic_cast<const ArrayState&>(entity);
    const bool is_input = dynamic_cast<const InputState*>(&entity) != nullptr;
    Argument argument(
        array.types.size() == 1 ? array.label() : fmt::format("{}.{}", array.label(), component),
        is_input ? Argument::InputBuffer : Argument::OutputBuffer, array.types[component],
        array.rank);
    Region& estimates = argument.argument_estimates.buffer_estimates;
    estimates.resize(array.rank);
    for (const auto& [d, estimate] : array.estimates) {
        if (d < array.rank) estimates[d] = {estimate.min, estimate.extent};
    }
    return argument;
}

/// Gives `name` to the argument that stands for `entity`.
void match(const Entity& entity, core::Symbol name, const std::vector<Argument>& arguments,
           std::vector<core::Symbol>& names, const SourceLocation& where) {
    const Argument wanted = describe(entity, 0);
    bool is_found = false;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Argument& given = arguments[i];
        const auto& handle = Access::state(given);
        if (handle ? handle.get() != &entity : given.name != wanted.name) continue;
        if (std::exchange(is_found, true) || !names[i].empty()) {
            core::fail(where, "`{}` stands twice among the arguments or the inputs", wanted.name);
        }
        if (given.kind != wanted.kind || given.type != wanted.type ||
            given.dimensions != wanted.dimensions) {
            core::fail(
                where,
                "the argument `{}` differs in its kind, type or rank from the input declared at {}",
                given.name, entity.where.to_string());
        }
        names[i] = name;
    }
    const auto* input = dynamic_cast<const InputState*>(&entity);
    if (is_found || (input && input->is_fixed)) return;
    core::fail(where,
               "the pipeline uses `{}`, declared at {}, which is not among the arguments\n"
               "  add it, or pass infer_arguments()",
               wanted.name, entity.where.to_string());
}

}  // namespace

Argument to_argument(const std::shared_ptr<const Entity>& entity, int component) {
    Argument argument = describe(*entity, component);
    Access::state(argument) = entity;
    if (const auto* param = dynamic_cast<const ParamState*>(entity.get())) {
        argument.argument_estimates = {to_constant(param->value),
                                       part_of(entity, param->min),
                                       part_of(entity, param->max),
                                       to_constant(param->estimate),
                                       {}};
    }
    return argument;
}

std::vector<core::Symbol> match_arguments(const BuiltProgram& built,
                                          const std::vector<Argument>& arguments,
                                          const SourceLocation& where) {
    std::vector<core::Symbol> names(arguments.size());
    for (size_t i = 0; i < built.inputs.size(); ++i) {
        match(*built.inputs[i], built.program.inputs[i].name, arguments, names, where);
    }
    for (size_t i = 0; i < built.params.size(); ++i) {
        match(*built.params[i], built.program.parameters[i].name, arguments, names, where);
    }
    return names;
}

PipelineText text_of(const BuiltProgram& built, const std::shared_ptr<const void>& owner) {
    PipelineText result{core::print_text(built.program, built.directives, built.autoschedule)};
    for (size_t i = 0; i < built.inputs.size(); ++i) {
        const std::string& name = built.program.inputs[i].name.str();
        const InputState* input = built.inputs[i];
        result.inputs[name] = to_argument({owner, input});
        if (input->is_fixed) result.buffers[name] = input->buffer();
    }
    for (size_t i = 0; i < built.params.size(); ++i)
        result.inputs[built.program.parameters[i].name.str()] =
            to_argument({owner, built.params[i]});
    return result;
}

core::Scalar to_scalar(const Operand& constant, Type type, const std::string& name,
                       const SourceLocation& where) {
    const core::Expr given = unwrap(constant, where).expr;
    if (core::is_const(given) && given->type == type) return given->value();
    const core::Expr value = fold_constants(given);
    if (!core::is_const(value))
        core::fail_run(where, "`{}` is given a value that is not a constant", name);
    const core::Scalar result = core::convert(type, value, where)->value();
    const bool is_kept = value->type.is_float()
                             ? result.as_double() == value->value().as_double()
                             : type.is_float() || result.as_int() == value->value().as_int();
    if (is_kept || type.is_float()) return result;
    core::fail_run(where, "`{}` is {}, which cannot hold {}", name, type.to_string(),
                   value->value().to_string());
}

std::vector<Argument> Runnable::infer_arguments(const Where& where) const {
    const PipelineState pipeline = pipeline_of(*this, where);
    const BuiltProgram built = build_program(pipeline);
    // The pipeline's copy keeps the entities alive for as long as an argument needs one.
    const auto owner = std::make_shared<const PipelineState>(pipeline);
    std::vector<Argument> arguments;
    for (const InputState* input : built.inputs) {
        if (!input->is_fixed) arguments.push_back(to_argument({owner, input}));
    }
    for (const ParamState* param : built.params) arguments.push_back(to_argument({owner, param}));
    std::ranges::sort(arguments, {},
                      [](const Argument& a) { return std::pair(a.is_scalar(), a.name); });
    return arguments;
}

}  // namespace detail

Argument::Argument(const AnyBuffer& buffer, const SourceLocation& where)
    : Argument(detail::to_argument(detail::input_for(buffer, where))) {}

}  // namespace tilewright
