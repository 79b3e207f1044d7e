// Plans random programs for random accelerators, and runs the plans against the interpreter. A run
// itself checks that it moves what was planned, and its scratchpads end at guard pages.
//
//   tilewright_fuzz_plans FIRST_SEED COUNT

#include <fmt/format.h>

#include "driver/accelerated.h"
#include "driver/plan_report.h"
#include "driver/sample_call.h"
#include "fuzz/random.h"
#include "fuzz/trial.h"
#include "reference/interpreter.h"

namespace tilewright::core::fuzz {
namespace {

/// More would take the interpreter too long.
constexpr double most_planned_bytes = 1 << 18;
constexpr double most_planned_operations = 3e6;

Accelerator random_accelerator(Random& random) {
    using enum Holds;
    const std::vector<std::vector<Holds>> arrangements[] = {{{inputs}, {weights}, {outputs}},
                                                            {{inputs, weights, outputs}},
                                                            {{inputs, outputs}, {weights}}};
    Accelerator machine{"random", random.pick({Float(16), BFloat(16), Float(32)}),
                        random.pick({1, 1, 2, 3, 8}), random.percent(50)};
    const int scale = random.pick({128, 512, 2048, 8192});
    for (const std::vector<Holds>& holds : random.pick(arrangements))
        machine.scratchpads.push_back(
            {holds, std::ssize(holds) * random.between(scale, 2 * scale)});
    machine.dma_gigabytes_per_second = 10;
    machine.dma_setup_nanoseconds = random.pick({0, 50});
    machine.operations_per_nanosecond = random.pick({1, 100});
    for (const char* axis : {"x", "y", "c", "r.x", "r.y"}) {
        if (random.percent(25))
            machine.tile_rules[axis] = {random.between(1, 4), random.between(1, 3)};
    }
    return machine;
}

/// Tiles and orders that the planner would seldom choose.
std::vector<Pin> random_pins(const Accelerated& plan, Random& random) {
    std::vector<Pin> pins;
    for (const PlannedLayer& layer : plan.layers()) {
        Pin& pin = pins.emplace_back(Pin{plan.graph()[layer.nest.stages.back()].name(), {}, {}});
        for (size_t a = 0; a < layer.nest.axes.size(); ++a) {
            const Symbol axis = layer.nest.axes[a].name;
            pin.order.push_back(axis);
            if (!plan.machine().tile_rules.contains(axis.str()))
                pin.sizes[axis] = random.between(1, static_cast<int>(layer.best().tile[a]));
        }
        random.shuffle(pin.order);
    }
    return pins;
}

struct PlanTally {
    int compared = 0;
    int failed = 0;
    int spilling = 0;
    int fused = 0;

    void add(const Accelerated& plan) {
        ++compared;
        for (const auto& [nest, ranked, berths] : plan.layers()) {
            for (size_t r = 0; r + 1 < berths.size(); ++r) {
                spilling += r == nest.head && berths[r].cost.transfers > 0 ? 1 : 0;
                fused += r != nest.head && !nest.residents[r].is_operand ? 1 : 0;
            }
        }
    }
};

/// Gives the difference, if there is one.
std::optional<std::string> try_plan(const Program& program, Random& random, std::string& story,
                                    PlanTally& tally) {
    KnownArguments known;
    for (const Parameter& parameter : program.parameters)
        known.parameters.emplace_back(Scalar::of_int(parameter.type, random.between(1, 5)));
    for (const Stage* output : program.outputs()) {
        auto& axes = known.outputs.emplace_back().emplace();
        for (int d = 0; d < output->rank(); ++d)
            axes.push_back({random.pick({0, 0, -2, 3}), random.between(1, d < 2 ? 20 : 4)});
    }
    SampleCall call(program, known);
    if (call.bytes() > most_planned_bytes) return std::nullopt;
    const Accelerator machine = random_accelerator(random);
    story += print_accelerator(machine);
    const Program fixed = with_fixed_sizes(program, call.arguments());
    const Target target("host-strict_float");
    PlannerOptions options{random.pick({Objective::traffic, Objective::time}), random.percent(85)};
    if (random.percent(50))
        options.pins = random_pins(Accelerated(fixed, machine, options, target), random);
    const Accelerated plan(fixed, machine, options, target);
    story += plan_text(plan);
    if (plan.cost().operations > most_planned_operations) return std::nullopt;
    call.allocate();
    try {
        plan.run(call.arguments());
    } catch (const RuntimeError& error) {
        plan.interpret(call.arguments());
        return fmt::format("the interpreter runs what the plan refuses: {}", error.what());
    }
    const std::vector<SampleArray> actual = call.take_outputs();
    call.clear_outputs();
    plan.interpret(call.arguments());
    tally.add(plan);
    for (size_t i = 0; i < actual.size(); ++i) {
        if (auto difference = first_difference(actual[i].raw(), *call.arguments().outputs[i]))
            return difference;
    }
    return std::nullopt;
}

bool run_plans(uint64_t first, uint64_t count) {
    PlanTally tally;
    for (uint64_t seed = first; seed < first + count; ++seed) {
        const auto make = seed % 2 == 0 ? random_trial : random_contraction_trial;
        const Program program = make(seed, 1, true).source.program;
        Random random(seed);
        std::string story = print_text(program, {});
        std::optional<std::string> problem;
        try {
            problem = try_plan(program, random, story, tally);
        } catch (const InternalError& error) {
            problem = error.what();
        } catch (const Error& error) {
            story += error.what();
        }
        if (problem) fmt::print("# seed {} FAILS: {}\n", seed, *problem);
        if (count == 1) fmt::print("{}\n", story);
        tally.failed += problem ? 1 : 0;
        std::fflush(stdout);
    }
    fmt::print("# {} of {} plans compared, {} fail; {} layers spill sums, {} stages stay on chip\n",
               tally.compared, count, tally.failed, tally.spilling, tally.fused);
    return tally.failed == 0 && std::cmp_greater_equal(3 * tally.compared, count);
}

}  // namespace
}  // namespace tilewright::core::fuzz

int main(int argc, char** argv) try {
    if (argc != 3) throw std::invalid_argument("usage: tilewright_fuzz_plans FIRST_SEED COUNT");
    return tilewright::core::fuzz::run_plans(std::stoull(argv[1]), std::stoull(argv[2])) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
