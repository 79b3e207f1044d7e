#include "program/validate.h"

#include <algorithm>
#include <limits>

#include "program/typing.h"
#include "program/validate_uses.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

Meanings collect_names(const Program& program) {
    Meanings names;
    const auto declare = [&](Symbol name, const Meaning& meaning) {
        const auto [at, is_new] = names.emplace(name, meaning);
        if (is_new) return;
        fail(meaning.where(), "`{}` is defined twice; the other is at {}\n  rename one of them",
             name, at->second.where().to_string());
    };
    for (const Array& input : program.inputs) declare(input.name, {.array = &input});
    for (const Parameter& p : program.parameters) declare(p.name, {.parameter = &p});
    for (const Stage& stage : program.stages)
        declare(stage.name, {.array = &stage, .stage = &stage});
    return names;
}

void number_outputs(Program& program) {
    const std::vector<const Stage*> outputs = program.outputs();
    if (outputs.empty()) {
        fail(program.stages.empty() ? SourceLocation{} : program.stages.back().where,
             "the program has no output\n  mark one stage as the output");
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
        program.stages[outputs[i] - program.stages.data()].output_position = static_cast<int>(i);
    }
}

void check_array(const Array& array) {
    check_element_type(array.type, array.where);
    if (array.rank() > max_rank) {
        fail(array.where, "`{}` has {} dimensions, and the limit is {}", array.name, array.rank(),
             max_rank);
    }
    for (int d = 0; d < array.rank(); ++d) {
        const Symbol axis = array.axes[d];
        if (std::ranges::count(array.axes, axis) > 1) {
            fail(array.where, "`{}` has the axis `{}` twice\n  give each axis its own name",
                 array.name, axis);
        }
        const Estimate estimate = array.estimates[d].value_or(Estimate{});
        if (estimate.extent < 0 ||
            estimate.min > std::numeric_limits<int32_t>::max() - estimate.extent) {
            fail(array.where,
                 "the estimate of `{}` in `{}` has min {} and extent {}\n"
                 "  the extent must not be negative, and their sum must fit i32",
                 axis, array.name, estimate.min, estimate.extent);
        }
    }
}

void check_parameter(const Parameter& parameter) {
    check_element_type(parameter.type, parameter.where);
    for (const auto& value : {parameter.default_value, parameter.estimate}) {
        if (!value || value->type == parameter.type) continue;
        fail(parameter.where, "`{}` is {}, but is given the {} value {}", parameter.name,
             parameter.type.to_string(), value->type.to_string(), value->to_string());
    }
}

void check_declaration(const Stage& stage, const Meanings& names) {
    if (!stage.value) fail(stage.where, "`{}` has no definition", stage.name);
    check_array(stage);
    for (const Symbol axis : stage.axes) {
        if (!look_up(names, axis).parameter) continue;
        fail(stage.where, "the axis `{}` of `{}` has the name of a parameter\n  rename one of them",
             axis, stage.name);
    }
    if (stage.value->type != stage.type) {
        fail(stage.where, "`{}` is {}, but its value is {}\n  cast the value", stage.name,
             stage.type.to_string(), stage.value->type.to_string());
    }
    for (const Type type : stage.types()) check_element_type(type, stage.where);
}

void check_dimension(const Array& array, int d, std::string_view what,
                     const SourceLocation& where) {
    if (d >= 0 && d < array.rank()) return;
    fail(where, "`{}` has {} dimension{}, but is given a {} on dimension {}", array.name,
         array.rank(), array.rank() == 1 ? "" : "s", what, d);
}

void check_constraints(const Array& array, const Meanings& names) {
    for (const ShapeConstraint& constraint : array.constraints) {
        check_dimension(array, constraint.dimension, "constraint", constraint.where);
        const std::string role =
            fmt::format("the constraint on the {} of dimension {} of `{}`",
                        shape_field_name(constraint.field), constraint.dimension, array.name);
        const auto is_rival = [&](const ShapeConstraint& other) {
            return other.field == constraint.field && other.dimension == constraint.dimension;
        };
        if (std::ranges::count_if(array.constraints, is_rival) > 1) {
            fail(constraint.where, "{} is given twice\n  keep one", role);
        }
        if (constraint.value) check_size(constraint.value, role, constraint.where, names);
    }
}

void check_assertions(const Stage& stage, const Meanings& names) {
    if (!stage.is_output && !stage.constraints.empty()) {
        fail(stage.constraints.front().where,
             "`{}` has a constraint on its shape, but is neither an input nor an output\n"
             "  use `bound` to fix the size of another stage",
             stage.name);
    }
    check_constraints(stage, names);
    for (const auto& [d, bound] : stage.bounds) {
        check_dimension(stage, d, "bound", bound.where);
        const std::string role =
            fmt::format("the bound on `{}` of `{}`", stage.axes[d], stage.name);
        for (const Expr& end : {bound.first, bound.last}) check_size(end, role, bound.where, names);
    }
}

std::string describe_elements(const Meaning& meaning) {
    std::vector<std::string> types;
    for (const Type type :
         meaning.stage ? meaning.stage->types() : std::vector{meaning.array->type})
        types.push_back(type.to_string());
    return fmt::format("{} dimension{} of {}", meaning.array->rank(),
                       meaning.array->rank() == 1 ? "" : "s", fmt::join(types, ", "));
}

void check_iteration(const Stage& stage, const Meanings& names) {
    const Iteration& iteration = *stage.iteration;
    const Meaning step = look_up(names, iteration.step);
    const Meaning state = look_up(names, iteration.state);
    ensure(step.stage != nullptr && state.array != nullptr, "a stage is iterated on an array");
    if (!stage.updates.empty()) {
        fail(stage.updates.front().where,
             "`{}` is the result of `iterate`, and cannot be updated\n  define a new stage from it",
             stage.name);
    }
    if (describe_elements(step) != describe_elements(state)) {
        fail(stage.where,
             "cannot iterate `{}`: it has {}, but its state `{}` has {}\n"
             "  a step must give what it takes",
             iteration.step, describe_elements(step), iteration.state, describe_elements(state));
    }
    if (std::ssize(iteration.box) != stage.rank() && (state.stage || !iteration.box.empty())) {
        fail(stage.where,
             "`iterate` needs the box that `{}` lives on, in all of its {} dimensions, and is "
             "given {}\n  give a min and an extent for each",
             iteration.state, stage.rank(), iteration.box.size());
    }
    check_size(iteration.count, fmt::format("the number of steps of `{}`", stage.name), stage.where,
               names);
    for (const auto& [min, extent] : iteration.box) {
        for (const Expr& end : {min, extent})
            check_size(end, fmt::format("the box of `{}`", stage.name), stage.where, names);
    }
}

/// The positions of the stages that a stage reads.
std::vector<size_t> producers_of(const Stage& stage, const Program& program,
                                 const Meanings& names) {
    std::vector<size_t> positions;
    for (const Stage* producer : check_definitions(stage, names)) {
        positions.push_back(producer - program.stages.data());
    }
    std::ranges::sort(positions);
    return positions;
}

/// A stage on the path of a depth-first search, and how many of its producers have been visited.
struct Visit {
    size_t stage;
    size_t visited = 0;
};

[[noreturn]] void refuse_cycle(const Program& program, std::span<const Visit> cycle) {
    constexpr size_t most_shown = 20;
    const Stage& first = program.stages[cycle.front().stage];
    std::string path;
    for (const Visit& visit : cycle.first(std::min(cycle.size(), most_shown))) {
        path += fmt::format("{} -> ", program.stages[visit.stage].name);
    }
    if (cycle.size() > most_shown) path += fmt::format("({} more) -> ", cycle.size() - most_shown);
    fail(first.where,
         "`{0}` is defined in terms of itself, through the cycle {1}{0}\n"
         "  a stage can read only inputs and stages that do not depend on it, and itself only in "
         "an update",
         first.name, path);
}

std::vector<size_t> producers_first(const Program& program,
                                    const std::vector<std::vector<size_t>>& producers) {
    enum class State : uint8_t { unseen, on_path, placed };
    std::vector<State> states(producers.size(), State::unseen);
    std::vector<size_t> order;
    std::vector<Visit> path;
    const auto enter = [&](size_t stage) {
        if (states[stage] == State::on_path) {
            refuse_cycle(program, {std::ranges::find(path, stage, &Visit::stage), path.end()});
        }
        if (states[stage] == State::placed) return;
        states[stage] = State::on_path;
        path.push_back({stage});
    };
    for (size_t start = 0; start < producers.size(); ++start) {
        enter(start);
        while (!path.empty()) {
            Visit& top = path.back();
            if (top.visited < producers[top.stage].size()) {
                enter(producers[top.stage][top.visited++]);
                continue;
            }
            states[top.stage] = State::placed;
            order.push_back(top.stage);
            path.pop_back();
        }
    }
    return order;
}

}  // namespace

std::string_view shape_field_name(Op field) {
    if (field == Op::InputMin) return "min";
    return field == Op::InputExtent ? "extent" : "stride";
}

Program validate(Program program) {
    for (Array& input : program.inputs) input.estimates.resize(input.axes.size());
    for (Stage& stage : program.stages) stage.estimates.resize(stage.axes.size());

    const Meanings names = collect_names(program);
    number_outputs(program);
    for (const Array& input : program.inputs) check_array(input);
    for (const Parameter& parameter : program.parameters) check_parameter(parameter);
    for (const Stage& stage : program.stages) check_declaration(stage, names);
    for (const Array& input : program.inputs) check_constraints(input, names);
    for (const Stage& stage : program.stages) check_assertions(stage, names);
    for (const Stage& stage : program.stages) {
        if (stage.iteration) check_iteration(stage, names);
    }
    for (const Expr& requirement : program.requirements) {
        ensure(requirement->op == Op::Require, "a requirement is a Require node");
        check_known_on_entry(requirement, "a requirement", {}, names);
    }

    std::vector<std::vector<size_t>> producers;
    producers.reserve(program.stages.size());
    for (const Stage& stage : program.stages)
        producers.push_back(producers_of(stage, program, names));

    std::vector<Stage> sorted;
    for (const size_t i : producers_first(program, producers)) {
        sorted.push_back(std::move(program.stages[i]));
    }
    program.stages = std::move(sorted);
    return program;
}

}  // namespace tilewright::core
