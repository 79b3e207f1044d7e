#include "cli/verify.h"

#include <algorithm>
#include <cmath>

#include "reference/interpreter.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Whether the directive may change the order in which floats are combined.
bool may_regroup(const Program& program, const Directive& directive) {
    const auto stage = std::ranges::find(program.stages, directive.stage, &Stage::name);
    if (stage == program.stages.end() || directive.definition == 0) return false;
    const Action& action = directive.action;
    return std::ranges::any_of(stage->types(), &Type::is_float) &&
           (std::holds_alternative<RFactor>(action) || std::holds_alternative<Atomic>(action) ||
            std::holds_alternative<Reorder>(action));
}

bool is_within_rounding(const Buffer<>& actual, const Buffer<>& expected) {
    const Type type = actual.type();
    if (!type.is_float()) return false;
    const Buffer<> dense[] = {actual.copy(), expected.copy()};
    const auto element = [&](int side, size_t i) {
        return Scalar::load(type, dense[side].raw_buffer()->host + (i * type.bytes())).as_double();
    };
    double largest = 0;
    double error = 0;
    for (size_t i = 0; i < actual.number_of_elements(); ++i) {
        const double a = element(0, i);
        const double b = element(1, i);
        if (std::isfinite(a) && std::isfinite(b)) {
            largest = std::max(largest, std::abs(b));
            error = std::max(error, std::abs(a - b));
        } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
            return false;
        }
    }
    return error <= largest * std::exp2(-0.5 * fraction_bits(type));
}

}  // namespace

std::string verify_outputs(const Job& job, const Executable& executable, const Program& program) {
    const Job reference = job.with_new_outputs();
    executable.interpret(reference.arguments());
    const Arguments arguments = job.arguments();
    const bool regroups = std::ranges::any_of(
        executable.compile(&arguments).directives,
        [&](const Directive& directive) { return may_regroup(program, directive); });

    std::string report;
    for (size_t i = 0; i < job.outputs.size(); ++i) {
        const JobOutput& output = job.outputs[i];
        const Buffer<>& expected = reference.outputs[i].array;
        const auto difference =
            first_difference(*output.array.raw_buffer(), *expected.raw_buffer());
        if (!difference || (regroups && is_within_rounding(output.array, expected))) {
            report += fmt::format("verified: `{}` {} the reference interpreter's result\n",
                                  output.name, difference ? "is within rounding of" : "equals");
            continue;
        }
        const std::string cause = fmt::format(
            "`{}` differs from the reference interpreter's result at {}", output.name, *difference);
        if (!regroups)
            throw InternalError(output.where,
                                cause + "\n  this is a bug in Tilewright, please report it");
        fail_run(output.where,
                 "{}\n  the schedule regroups a float reduction, which may be why\n"
                 "  to compare exactly, add -strict_float to the target",
                 cause);
    }
    return report;
}

}  // namespace tilewright::core
