#include "fuzz/automatic.h"

#include <algorithm>

#include "driver/lowering.h"
#include "schedule/added_stages.h"
#include "schedule/build_tree.h"

namespace tilewright::core::fuzz {
namespace {

Estimate random_estimate(Random& random, bool is_large) {
    if (random.percent(3)) return {0, INT32_MAX};
    const int extent = is_large && random.percent(80)
                           ? random.pick({255, 1000, 1024, 2560, 4096, 100'000, 1 << 24})
                           : random.pick({1, 2, 3, 3, 4, 7, 16, 33, 100});
    return {random.percent(80) ? 0 : random.between(-1000, 1000), extent};
}

void add_estimates(Program& program, Random& random) {
    const bool is_large = random.percent(75);
    const auto estimate = [&](Array& array, int chance) {
        for (std::optional<Estimate>& side : array.estimates) {
            if (random.percent(chance)) side = random_estimate(random, is_large);
        }
    };
    for (Stage& stage : program.stages) {
        if (stage.is_output) estimate(stage, 95);
    }
    for (Array& input : program.inputs) estimate(input, random.pick({0, 50, 100}));
    for (Parameter& parameter : program.parameters) {
        if (random.percent(30)) parameter.estimate = random.scalar(parameter.type, 20);
    }
}

bool is_schedule(const Trial& trial, const Directives& directives) try {
    const Program& program = trial.source.program;
    // Only the parser notices a directive for a stage that is no longer added.
    if (parse_text(print_text(program, directives), "fuzz.tw").directives.size() !=
        directives.size())
        return false;
    const ScheduledProgram scheduled = add_stages(rewrite_for(program, trial.target), directives);
    build_tree(StageGraph(scheduled.program), scheduled.directives);
    return true;
} catch (const CompileError&) {
    return false;
}

/// Takes away all of some stages' directives, or a few, while what is left is a schedule.
void thin_out(Trial& trial, Random& random) {
    Directives& directives = trial.source.directives;
    std::vector<Symbol> stages;
    for (const Directive& directive : directives) {
        if (std::ranges::count(stages, directive.stage) == 0) stages.push_back(directive.stage);
    }
    random.shuffle(stages);
    for (const Symbol stage : stages) {
        const int chance = random.pick({0, 50, 100, 100});
        Directives fewer;
        for (const Directive& directive : directives) {
            if (directive.stage != stage || !random.percent(chance)) fewer.push_back(directive);
        }
        if (is_schedule(trial, fewer)) directives = std::move(fewer);
    }
}

}  // namespace

void make_automatic(Trial& trial, Random& random) {
    if (!trial.source.directives.empty()) {
        thin_out(trial, random);
        trial.source.autoschedule.emplace();
    }
    if (random.percent(80)) add_estimates(trial.source.program, random);
    if (random.percent(75)) trial.cores = random.pick({1, 2, 3, 8, 24, 64});
    if (random.percent(25)) trial.finalist = random.between(1, 5);
    trial.weighs_loops = random.percent(20);
}

}  // namespace tilewright::core::fuzz
