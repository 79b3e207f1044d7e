#include <fmt/format.h>

#include "support/error.h"
#include "support/overloaded.h"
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
    return fmt::format("param {}: {}{}\n", spell(parameter.name), parameter.type.to_string(),
                       parameter.default_value ? " = " + spell(*parameter.default_value) : "");
}

std::string print_stage(const Stage& stage) {
    const std::vector<std::string> lines = print_expression(stage.value);
    return fmt::format("{}{}({}) ={}{}\n", stage.is_output ? "output " : "", spell(stage.name),
                       name_list(stage.axes), lines.size() == 1 ? " " : "\n  ",
                       fmt::join(lines, "\n  "));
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
                            fmt::join(print_expression(bound.first), " "),
                            fmt::join(print_expression(bound.last), " "));
    }
    return text;
}

std::string print_estimates(const Program& program) {
    std::string text;
    for (const Array& input : program.inputs) text += print_estimates(input);
    for (const Parameter& parameter : program.parameters) {
        if (!parameter.estimate) continue;
        text +=
            fmt::format("estimate {} = {}\n", spell(parameter.name), spell(*parameter.estimate));
    }
    for (const Stage& stage : program.stages) text += print_estimates(stage);
    return text;
}

std::string factor_and_tail(const Expr& factor, TailStrategy tail) {
    if (!factor) return "";
    const std::string text = fmt::format(", {}", fmt::join(print_expression(factor), " "));
    return tail == TailStrategy::Auto ? text
                                      : fmt::format("{}, {}", text, word_for(tail_words, tail));
}

std::string print_level(std::string_view verb, const Level& level) {
    if (level.is_root()) return fmt::format("{}_root()", verb);
    return fmt::format("{}_at({})", verb, name_list({level.stage, level.loop}));
}

std::string print_action(const Directive& directive) {
    return std::visit(
        Overloaded{
            [](const Split& split) {
                return fmt::format("split({}{})", name_list({split.loop, split.outer, split.inner}),
                                   factor_and_tail(split.factor, split.tail));
            },
            [](const Fuse& fuse) {
                return fmt::format("fuse({})", name_list({fuse.inner, fuse.outer, fuse.fused}));
            },
            [](const Reorder& order) { return fmt::format("reorder({})", name_list(order.loops)); },
            [](const Mark& mark) {
                return fmt::format("{}({}{})", word_for(mark_words, mark.kind), spell(mark.loop),
                                   factor_and_tail(mark.factor, mark.tail));
            },
            [](const ComputeAt& compute) { return print_level("compute", compute.level); },
            [](const ComputeInline&) { return std::string("compute_inline()"); },
            [](const StoreAt& store) { return print_level("store", store.level); },
            [](const StreamStores&) { return std::string("stream_stores()"); },
            [](const auto&) -> std::string { bug("this directive has no spelling"); },
            [](const PrefetchAhead& prefetch) {
                return fmt::format("prefetch({}, {})", name_list({prefetch.array, prefetch.loop}),
                                   prefetch.distance);
            },
        },
        directive.action);
}

}  // namespace

std::string print_text(const Program& program, const Directives& directives) {
    std::string text;
    for (const Array& input : program.inputs) {
        text += fmt::format("input {}: {}[{}]\n", spell(input.name), input.type.to_string(),
                            name_list(input.axes));
    }
    for (const Parameter& parameter : program.parameters) text += print_parameter(parameter);
    for (const Stage& stage : program.stages) text += print_stage(stage) + print_bounds(stage);
    if (const std::string estimates = print_estimates(program); !estimates.empty())
        text += '\n' + estimates;
    if (!directives.empty()) text += "\nschedule\n" + print_directives(directives);
    return text;
}

std::string print_directives(const Directives& directives) {
    std::vector<std::string> lines;
    std::unordered_map<Symbol, size_t> line_of;
    for (const Directive& directive : directives) {
        const auto [at, is_new] = line_of.try_emplace(directive.stage, lines.size());
        if (is_new) lines.push_back("  " + spell(directive.stage));
        lines[at->second] += '.' + print_action(directive);
    }
    std::string text;
    for (const std::string& line : lines) text += line + '\n';
    return text;
}

}  // namespace tilewright::core
