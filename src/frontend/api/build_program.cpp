#include "frontend/api/build_program.h"

#include <unordered_set>

#include "frontend/api/naming.h"
#include "ir/walk.h"
#include "program/validate.h"
#include "support/error.h"
#include "support/overloaded.h"

namespace tilewright::detail {
namespace {

using core::Op;
using core::Symbol;

/// What translating any part of one pipeline needs.
struct Context {
    const FuncState& output;
    Names names;
    std::unordered_set<Symbol> params;
};

core::Expr rename(const core::Expr& expr, const FuncState& func, const Context& context) {
    const auto rule = [&](const core::Expr& e, std::vector<core::Expr> args) {
        if (e->op == Op::Var) return core::variable(context.names.of(e->name, func), e->type);
        if (e->name.empty() || e->op == Op::Math) return core::with_args(e, std::move(args));
        const Symbol name = context.names.entities.at(e->name);
        if (e->op != Op::Call) return core::input_shape(e->op, name, static_cast<int>(e->bits));
        if (context.params.contains(e->name)) return core::variable(name, e->type);
        return core::named(Op::Call, e->type, name, std::move(args));
    };
    return expr ? core::Rewriter(rule)(expr) : expr;
}

core::Array to_input(const InputState& input, const Context& context) {
    core::Array array = {context.names.of(input), input.type, {}, input.estimates, input.where};
    for (int d = 0; d < input.rank(); ++d) {
        array.axes.emplace_back(default_axis_name(d));
        if (!input.is_fixed) continue;
        array.estimates[d] = {input.buffer.dim(d).min(), input.buffer.dim(d).extent()};
    }
    return array;
}

core::Stage to_stage(const FuncState& func, const Context& context) {
    core::Array array = {context.names.of(func), func.type, {}, func.estimates, func.where};
    for (const Symbol axis : func.axes) array.axes.push_back(context.names.of(axis, func));
    core::Stage stage{std::move(array), rename(func.value, func, context),
                      &func == &context.output};
    for (const auto& [d, bound] : func.bounds) {
        stage.bounds[d] = {rename(bound.first, func, context), rename(bound.last, func, context),
                           bound.where};
    }
    return stage;
}

core::Directive to_directive(const RecordedDirective& recorded, const FuncState& func,
                             const Context& context) {
    const Names& names = context.names;
    const auto array = recorded.array.lock();
    const bool is_member = array && names.entities.contains(array->symbol);
    const auto member = [&]() -> const ArrayState& {
        if (is_member) return *array;
        core::fail(recorded.where,
                   "the schedule of `{}` names `{}`, which is not part of the pipeline of `{}`",
                   names.of(func), recorded.array_label, names.of(context.output));
    };
    const auto rename_loop = [&](Symbol& loop) { loop = names.of(loop, func); };
    const auto place = [&](core::Level& level) {
        // A stage that is realized on its own leaves its consumers out.
        const bool is_root =
            recorded.array_label.empty() || (&func == &context.output && !is_member);
        level = is_root ? core::Level{}
                        : core::Level{names.of(member()), names.of(level.loop, member())};
    };

    Action action = recorded.action;
    std::visit(
        core::Overloaded{
            [&](core::Split& split) {
                for (Symbol* loop : {&split.loop, &split.outer, &split.inner}) rename_loop(*loop);
                split.factor = rename(split.factor, func, context);
            },
            [&](core::Fuse& fuse) {
                for (Symbol* loop : {&fuse.inner, &fuse.outer, &fuse.fused}) rename_loop(*loop);
            },
            [&](core::Reorder& reorder) { std::ranges::for_each(reorder.loops, rename_loop); },
            [&](core::Mark& mark) {
                rename_loop(mark.loop);
                mark.factor = rename(mark.factor, func, context);
            },
            [&](core::ComputeAt& compute) { place(compute.level); },
            [&](core::StoreAt& store) { place(store.level); },
            [](core::ComputeInline&) {},
            [](auto&) {},
            [&](core::PrefetchAhead& prefetch) {
                prefetch.array = names.of(member());
                rename_loop(prefetch.loop);
            },
        },
        action);
    return {names.of(func), std::move(action), recorded.where};
}

}  // namespace

BuiltProgram build_program(const FuncState& output) {
    BuiltProgram built;
    built.entities = reachable_entities(output);
    Context context = {output, choose_names(built.entities), {}};
    core::Program program;
    for (const Entity* entity : built.entities) {
        if (const auto* input = dynamic_cast<const InputState*>(entity)) {
            built.inputs.push_back(input);
            program.inputs.push_back(to_input(*input, context));
        } else if (const auto* param = dynamic_cast<const ParamState*>(entity)) {
            built.params.push_back(param);
            context.params.insert(param->symbol);
            program.parameters.push_back({context.names.of(*param), param->type, param->value,
                                          param->estimate, param->where});
        }
    }
    for (const Entity* entity : built.entities) {
        const auto* func = dynamic_cast<const FuncState*>(entity);
        if (!func) continue;
        program.stages.push_back(to_stage(*func, context));
        for (const RecordedDirective& directive : func->directives) {
            built.directives.push_back(to_directive(directive, *func, context));
        }
    }
    built.program = core::validate(std::move(program));
    return built;
}

}  // namespace tilewright::detail
