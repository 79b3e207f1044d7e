#include "program/validate.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "ir/walk.h"
#include "program/typing.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// What a name stands for. Either `array` or `parameter` is set.
struct Meaning {
    const Array* array = nullptr;
    const Parameter* parameter = nullptr;
    /// The position of a stage.
    std::optional<size_t> stage = std::nullopt;

    const SourceLocation& where() const { return array ? array->where : parameter->where; }
};

using Names = std::unordered_map<Symbol, Meaning>;

Names collect_names(const Program& program) {
    Names names;
    const auto declare = [&](Symbol name, const Meaning& meaning) {
        const auto [at, is_new] = names.emplace(name, meaning);
        if (is_new) return;
        fail(meaning.where(), "`{}` is defined twice; the other is at {}\n  rename one of them",
             name, at->second.where().to_string());
    };
    for (const Array& input : program.inputs) declare(input.name, {.array = &input});
    for (const Parameter& p : program.parameters) declare(p.name, {.parameter = &p});
    for (size_t i = 0; i < program.stages.size(); ++i) {
        declare(program.stages[i].name, {.array = &program.stages[i], .stage = i});
    }
    return names;
}

Meaning look_up(const Names& names, Symbol name) {
    const auto found = names.find(name);
    return found == names.end() ? Meaning{} : found->second;
}

void check_one_output(const Program& program) {
    const Stage* output = nullptr;
    for (const Stage& stage : program.stages) {
        if (!stage.is_output) continue;
        if (output) {
            fail(stage.where, "`{}` and `{}` are both outputs, but a program has one", output->name,
                 stage.name);
        }
        output = &stage;
    }
    if (output) return;
    fail(program.stages.empty() ? SourceLocation{} : program.stages.back().where,
         "the program has no output\n  mark one stage as the output");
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

void check_definition(const Stage& stage, const Names& names) {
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
    if (stage.value->depth > max_definition_depth) {
        fail(stage.where,
             "the definition of `{}` is nested {} deep, and the limit is {}\n"
             "  split it into stages",
             stage.name, stage.value->depth, max_definition_depth);
    }
}

void check_variable(const Stage& stage, const Expr& e, const Meaning& meaning) {
    const bool is_axis = std::ranges::find(stage.axes, e->name) != stage.axes.end();
    if (!is_axis && !meaning.parameter) {
        fail(stage.where,
             "`{}` uses `{}`, which is neither one of its axes nor a parameter\n"
             "  add it to the left-hand side of the definition",
             stage.name, e->name);
    }
    const Type type = is_axis ? Int(32) : meaning.parameter->type;
    if (e->type != type) {
        fail(stage.where, "`{}` uses `{}` as {}, but it is {}", stage.name, e->name,
             e->type.to_string(), type.to_string());
    }
}

void check_call(const Stage& stage, const Expr& e, const Array* array) {
    if (!array) {
        fail(stage.where, "`{}` reads `{}`, which is not defined as a stage or an input",
             stage.name, e->name);
    }
    if (std::ssize(e->args) != array->rank()) {
        fail(stage.where, "`{}` reads `{}` with {} coordinates, but it has {} dimensions",
             stage.name, e->name, e->args.size(), array->rank());
    }
    if (e->type != array->type) {
        fail(stage.where, "`{}` reads `{}` as {}, but it holds {}", stage.name, e->name,
             e->type.to_string(), array->type.to_string());
    }
}

void check_shape(const Stage& stage, const Expr& e, const Meaning& meaning) {
    if (!meaning.array || meaning.stage) {
        fail(stage.where, "`{}` uses the shape of `{}`, but only an input has a shape", stage.name,
             e->name);
    }
    if (e->bits >= meaning.array->axes.size()) {
        fail(stage.where, "`{}` uses dimension {} of `{}`, which has {} dimensions", stage.name,
             e->bits, e->name, meaning.array->rank());
    }
}

/// Checks every name in a stage's value, and returns the positions of the stages that it reads.
std::vector<size_t> resolve_names(const Stage& stage, const Names& names) {
    std::vector<size_t> producers;
    for_each_node(stage.value, [&](const Expr& e) {
        if (e->name.empty()) return;
        const Meaning meaning = look_up(names, e->name);
        if (e->op == Op::Var) check_variable(stage, e, meaning);
        if (e->op == Op::InputMin || e->op == Op::InputExtent) check_shape(stage, e, meaning);
        if (e->op != Op::Call) return;
        check_call(stage, e, meaning.array);
        if (meaning.stage) producers.push_back(*meaning.stage);
    });
    std::ranges::sort(producers);
    return producers;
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
         "  a stage can read only inputs and stages that do not depend on it",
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

Program validate(Program program) {
    for (Array& input : program.inputs) input.estimates.resize(input.axes.size());
    for (Stage& stage : program.stages) stage.estimates.resize(stage.axes.size());

    const Names names = collect_names(program);
    check_one_output(program);
    for (const Array& input : program.inputs) check_array(input);
    for (const Parameter& parameter : program.parameters) check_parameter(parameter);
    for (const Stage& stage : program.stages) check_definition(stage, names);

    std::vector<std::vector<size_t>> producers;
    producers.reserve(program.stages.size());
    for (const Stage& stage : program.stages) producers.push_back(resolve_names(stage, names));

    std::vector<Stage> sorted;
    for (const size_t i : producers_first(program, producers)) {
        sorted.push_back(std::move(program.stages[i]));
    }
    program.stages = std::move(sorted);
    return program;
}

}  // namespace tilewright::core
