#include "cli/verify.h"

#include "driver/elements.h"
#include "driver/wrong_stage.h"
#include "reference/interpreter.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// With a `precision`, floats may be off by its rounding. Otherwise `find_stage` looks for a cause.
std::string compare_outputs(const Job& job, const Job& reference, std::optional<Type> precision,
                            const std::function<std::optional<WrongStage>()>& find_stage) {
    std::string report;
    for (size_t i = 0; i < job.outputs.size(); ++i) {
        const JobOutput& output = job.outputs[i];
        const tw_buffer& actual = *output.array.raw_buffer();
        const tw_buffer& expected = *reference.outputs[i].array.raw_buffer();
        const auto difference = first_difference(actual, expected);
        if (!difference ||
            (precision && is_within_rounding(output.array.type(), actual, expected, precision))) {
            report += fmt::format("verified: `{}` {} the reference interpreter's result\n",
                                  output.name, difference ? "is within rounding of" : "equals");
            continue;
        }
        const std::string cause = fmt::format(
            "`{}` differs from the reference interpreter's result at {}", output.name, *difference);
        if (precision) {
            fail_run(output.where,
                     "{}\n  the schedule regroups a float reduction, which may be why\n"
                     "  to compare exactly, add -strict_float to the target",
                     cause);
        }
        const WrongStage first =
            find_stage().value_or(WrongStage{Symbol(output.name), output.where, *difference});
        throw InternalError(first.where,
                            fmt::format("{}\n  the first stage that differs is `{}`, at {}\n  "
                                        "this is a bug in Tilewright, please report it",
                                        cause, first.name, first.difference));
    }
    return report;
}

}  // namespace

std::string verify_outputs(const Job& job, const Executable& executable, const Program& program,
                           const Target& target) {
    const Job reference = job.with_new_outputs();
    executable.interpret(reference.arguments());
    const Arguments arguments = job.arguments();
    const Directives directives = executable.compile(&arguments).directives;
    const auto run = [&](const Program& part, const Directives& own, const Arguments& buffers) {
        Executable(part, own, target).run(buffers);
    };
    return compare_outputs(
        job, reference,
        may_regroup_floats(program, directives) ? std::optional(Float(64)) : std::nullopt,
        [&] { return first_wrong_stage(program, directives, target, arguments, run); });
}

std::string verify_outputs(const Job& job, const Accelerated& plan) {
    const Job reference = job.with_new_outputs();
    plan.interpret(reference.arguments());
    const Type element = plan.machine().element;
    return compare_outputs(job, reference,
                           plan.regroups_floats() ? std::optional(element) : std::nullopt,
                           [] { return std::nullopt; });
}

}  // namespace tilewright::core
