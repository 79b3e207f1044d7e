#include <fmt/format.h>

#include "text/lexer.h"
#include "text/number.h"
#include "text/print_expression.h"
#include "text/spelling.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

std::string name_list(const std::vector<Symbol>& names) {
    std::string text;
    for (const Symbol name : names) text += (text.empty() ? "" : ", ") + spell(name);
    return text;
}

std::string print_parameter(const Parameter& parameter) {
    return fmt::format(
        "param {}: {}{}\n", spell(parameter.name), parameter.type.to_string(),
        parameter.default_value ? " = " + spell_number(*parameter.default_value) : "");
}

std::string expression_list(std::span<const Expr> values, const TupleNames& tuples) {
    std::string text;
    for (const Expr& value : values)
        text += (text.empty() ? "" : ", ") + print_in_line(value, tuples);
    return text;
}

std::string right_side(std::string_view sign, const Expr& value, const TupleNames& tuples) {
    const std::vector<std::string> lines = print_expression(value, tuples);
    return fmt::format(" {}{}{}", sign, lines.size() == 1 ? " " : "\n  ", fmt::join(lines, "\n  "));
}

std::string right_side(const Stage& stage, const Update& update, const TupleNames& tuples) {
    constexpr Keyword<Op> signs[] = {
        {"+=", Op::Add}, {"-=", Op::Sub}, {"*=", Op::Mul}, {"/=", Op::Div}};
    const Expr current = element(stage.type, stage.name, 0, update.coordinates);
    for (const auto& [sign, op] : signs) {
        if (update.value->op == op && update.value[0] == current)
            return right_side(sign, update.value[1], tuples);
    }
    return right_side("=", update.value, tuples);
}

std::string print_update(const Stage& stage, const Update& update, const TupleNames& tuples) {
    std::string text =
        fmt::format("{}({}){}", spell(stage.name), expression_list(update.coordinates, tuples),
                    right_side(stage, update, tuples));
    for (const ReductionAxis& axis : update.domain) {
        text += fmt::format("{} {}({}, {})", &axis == update.domain.data() ? " for" : ",",
                            spell_variable(axis.name), print_in_line(axis.min),
                            print_in_line(axis.extent));
    }
    if (!update.conditions.empty()) text += " where " + expression_list(update.conditions, tuples);
    return text + '\n';
}

std::string right_side(const Iteration& iteration) {
    std::string text = fmt::format(" = iterate({}, {}, {}", spell(iteration.step),
                                   spell(iteration.state), print_in_line(iteration.count));
    for (const auto& [min, extent] : iteration.box)
        text += fmt::format(", {}, {}", print_in_line(min), print_in_line(extent));
    return text + ')';
}

std::string print_stage(const Stage& stage, const TupleNames& tuples) {
    std::string text = fmt::format(
        "{}({}){}\n", spell(stage.name), name_list(stage.axes),
        stage.iteration ? right_side(*stage.iteration) : right_side("=", stage.value, tuples));
    for (const Update& update : stage.updates) text += print_update(stage, update, tuples);
    return text;
}

std::string print_constraints(const Array& array) {
    std::string text;
    for (const ShapeConstraint& constraint : array.constraints) {
        text += fmt::format("constrain {}.{}({}) = {}\n", spell(array.name),
                            word_for(shape_words, constraint.field), constraint.dimension,
                            constraint.value ? print_in_line(constraint.value) : "_");
    }
    return text;
}

std::string print_requirement(const Expr& requirement) {
    const std::string shown = expression_list(std::span(requirement->args).subspan(2), {});
    return fmt::format("require {}, {}{}{}\n", print_in_line(requirement[1]),
                       quote(requirement->name.str(), '"'), shown.empty() ? "" : ", ", shown);
}

std::string print_estimates(const Array& array) {
    std::vector<std::string> ranges;
    for (size_t d = 0; d < array.estimates.size(); ++d) {
        if (const std::optional<Estimate>& estimate = array.estimates[d]) {
            ranges.push_back(fmt::format("{}: {}..{}", spell(array.axes[d]), estimate->min,
                                         int64_t{estimate->min} + estimate->extent - 1));
        }
    }
    if (ranges.empty()) return "";
    return fmt::format("estimate {}({})\n", spell(array.name), fmt::join(ranges, ", "));
}

std::string print_bounds(const Stage& stage) {
    std::string text;
    for (const auto& [d, bound] : stage.bounds) {
        text += fmt::format("bound {}({}: {}..{})\n", spell(stage.name), spell(stage.axes[d]),
                            print_in_line(bound.first), print_in_line(bound.last));
    }
    return text;
}

std::string print_estimates(const Program& program) {
    std::string text;
    for (const Array& input : program.inputs) text += print_estimates(input);
    for (const Parameter& parameter : program.parameters) {
        if (!parameter.estimate) continue;
        text += fmt::format("estimate {} = {}\n", spell(parameter.name),
                            spell_number(*parameter.estimate));
    }
    for (const Stage& stage : program.stages) text += print_estimates(stage);
    return text;
}

std::string print_stages(const Program& program) {
    TupleNames tuples;
    for (const Stage& stage : program.stages) {
        if (stage.value->op == Op::Tuple) tuples.insert(stage.name);
    }
    const std::vector<const Stage*> outputs = program.outputs();
    const bool outputs_are_in_order = std::ranges::is_sorted(outputs);
    std::string text;
    for (const Stage& stage : program.stages) {
        if (stage.is_output && outputs_are_in_order) text += "output ";
        text += print_stage(stage, tuples) + print_bounds(stage) + print_constraints(stage);
    }
    if (outputs_are_in_order) return text;
    std::vector<Symbol> names(outputs.size());
    std::ranges::transform(outputs, names.begin(), &Stage::name);
    return fmt::format("{}output {}\n", text, name_list(names));
}

}  // namespace

std::string print_text(const Program& program, const Directives& directives,
                       const std::optional<AutoscheduleRequest>& autoschedule) {
    std::string text;
    for (const Array& input : program.inputs) {
        text += fmt::format("{}input {}: {}[{}]\n", input.is_constant ? "constant " : "",
                            spell(input.name), input.type.to_string(), name_list(input.axes));
        text += print_constraints(input);
    }
    for (const Parameter& parameter : program.parameters) text += print_parameter(parameter);
    for (const Expr& requirement : program.requirements) text += print_requirement(requirement);
    text += print_stages(program);
    if (const std::string estimates = print_estimates(program); !estimates.empty())
        text += '\n' + estimates;
    if (!directives.empty() || autoschedule) text += "\nschedule\n" + print_directives(directives);
    if (autoschedule) {
        const std::string& machine = autoschedule->machine;
        text += fmt::format("  autoschedule({})\n", machine.empty() ? "" : quote(machine, '"'));
    }
    return text;
}

}  // namespace tilewright::core
