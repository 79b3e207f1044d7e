#include "cli/verify.h"

#include "driver/elements.h"
#include "driver/wrong_stage.h"
#include "reference/interpreter.h"
#include "support/error.h"

namespace tilewright::core {

std::string verify_outputs(const Job& job, const Executable& executable, const Program& program,
                           const Target& target) {
    const Job reference = job.with_new_outputs();
    executable.interpret(reference.arguments());
    const Arguments arguments = job.arguments();
    const Directives directives = executable.compile(&arguments).directives;
    const bool regroups = may_regroup_floats(program, directives);

    std::string report;
    for (size_t i = 0; i < job.outputs.size(); ++i) {
        const JobOutput& output = job.outputs[i];
        const Buffer<>& expected = reference.outputs[i].array;
        const auto difference =
            first_difference(*output.array.raw_buffer(), *expected.raw_buffer());
        if (!difference ||
            (regroups && is_within_rounding(expected.type(), *output.array.raw_buffer(),
                                            *expected.raw_buffer()))) {
            report += fmt::format("verified: `{}` {} the reference interpreter's result\n",
                                  output.name, difference ? "is within rounding of" : "equals");
            continue;
        }
        const std::string cause = fmt::format(
            "`{}` differs from the reference interpreter's result at {}", output.name, *difference);
        if (!regroups) {
            const auto run = [&](const Program& part, const Directives& own,
                                 const Arguments& buffers) {
                Executable(part, own, target).run(buffers);
            };
            const WrongStage first =
                first_wrong_stage(program, directives, target, arguments, run)
                    .value_or(WrongStage{Symbol(output.name), output.where, *difference});
            throw InternalError(first.where,
                                fmt::format("{}\n  the first stage that differs is `{}`, at {}\n  "
                                            "this is a bug in Tilewright, please report it",
                                            cause, first.name, first.difference));
        }
        fail_run(output.where,
                 "{}\n  the schedule regroups a float reduction, which may be why\n"
                 "  to compare exactly, add -strict_float to the target",
                 cause);
    }
    return report;
}

}  // namespace tilewright::core
