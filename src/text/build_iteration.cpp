#include "text/build_iteration.h"

#include <ranges>

#include "program/stage_reads.h"
#include "support/error.h"
#include "text/build_expression.h"

namespace tilewright::core {
namespace {

/// The operands of the call that `call` ends with.
std::vector<Syntax> operands_of_call(const Syntax& call) {
    // Where each value on the stack begins. A let's value begins at its first binding.
    std::vector<size_t> starts;
    for (size_t at = 0; at + 1 < call.size(); ++at) {
        const size_t taken = call[at].count + (call[at].kind == Step::unbind ? 1 : 0);
        const size_t start = taken == 0 ? at : starts[starts.size() - taken];
        starts.resize(starts.size() - taken);
        starts.push_back(start);
    }
    starts.push_back(call.size() - 1);
    std::vector<Syntax> operands;
    operands.reserve(starts.size());
    for (size_t i = 0; i + 1 < starts.size(); ++i) {
        operands.emplace_back(call.begin() + static_cast<ptrdiff_t>(starts[i]),
                              call.begin() + static_cast<ptrdiff_t>(starts[i + 1]));
    }
    return operands;
}

/// The one input that a step reads and that is like it.
Symbol implied_state(const Scope& scope, std::span<const Stage> added, const Stage& step,
                     const SourceLocation& where) {
    std::set<Symbol> reached{step.name};
    std::vector<const Stage*> pending{&step};
    std::vector<Symbol> choices;
    while (!pending.empty()) {
        const std::set<Symbol> sources = sources_of(*pending.back());
        pending.pop_back();
        for (const Symbol name : sources) {
            if (!reached.insert(name).second) continue;
            for (const std::span<const Stage> stages : {std::span(scope.program.stages), added}) {
                const auto stage = std::ranges::find(stages, name, &Stage::name);
                if (stage != stages.end()) pending.push_back(&*stage);
            }
        }
    }
    for (const Array& input : scope.program.inputs) {
        if (reached.contains(input.name) && input.rank() == step.rank() &&
            step.types() == std::vector{input.type})
            choices.push_back(input.name);
    }
    if (choices.size() == 1) return choices.front();
    fail(where,
         "cannot tell the state of `{0}`: it reads {1} inputs of its own type and rank\n"
         "  name the state, as in iterate({0}, {2}, n)",
         step.name, choices.size(), choices.empty() ? "state" : choices.front().str());
}

}  // namespace

bool is_iteration(const Syntax& value, const Scope& scope) {
    const Step& last = value.back();
    return last.kind == Step::call && last.token.is("iterate") &&
           scope.find(last.token, {Declaration::input, Declaration::stage}) == nullptr;
}

void build_iteration(const Scope& scope, std::span<const Stage> added, const Syntax& value,
                     Stage& stage) {
    const SourceLocation where = scope.where(value.back().token);
    const std::vector<Syntax> operands = operands_of_call(value);
    const bool names_state = operands.size() > 2;
    if (operands.size() < 2 || !is_just(operands[0], Step::name) ||
        (names_state && (operands.size() % 2 == 0 || !is_just(operands[1], Step::name)))) {
        fail(where,
             "`iterate` takes the name of a step, that of its state, and a number of steps\n"
             "  write iterate(step, n), iterate(step, state, n) or "
             "iterate(step, state, n, min, extent, ...)");
    }
    const Stage& step =
        scope.program.stages[scope.require(operands[0][0].token, {Declaration::stage}).index];
    if (step.rank() != stage.rank()) {
        fail(where, "`{}` has {} axes, but its step `{}` has {}", stage.name, stage.rank(),
             step.name, step.rank());
    }
    const Symbol state =
        names_state ? scope.require(operands[1][0].token, {Declaration::input, Declaration::stage})
                          .name.name
                    : implied_state(scope, added, step, where);
    stage.iteration = {step.name, state,
                       build_size(operands[names_state ? 2 : 1], scope, "the number of steps")};
    for (size_t i = 3; i < operands.size(); i += 2) {
        const Expr min = build_size(operands[i], scope, "a min");
        stage.iteration->box.emplace_back(min, build_size(operands[i + 1], scope, "an extent"));
    }
    stage.value = read_at_axes(step.name, step.types(), stage.axes);
}

}  // namespace tilewright::core
