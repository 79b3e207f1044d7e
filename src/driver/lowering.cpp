#include "driver/lowering.h"

#include "machine/machine_description.h"
#include "machine/target_support.h"
#include "program/bounds.h"
#include "program/rewrite.h"
#include "program/validate.h"
#include "schedule/added_stages.h"
#include "schedule/build_tree.h"
#include "support/error.h"

namespace tilewright::core {

Program rewrite_for(const Program& program, const Target& target) {
    check_supported(target);
    if (program.stages.size() > max_stages) {
        fail(program.stages.back().where,
             "the program has {} stages, and the limit is {}\n"
             "  split it into several programs, or repeat stages with `iterate`",
             program.stages.size(), max_stages);
    }
    return rewrite_algorithm(
        program, {.contract = target.has_feature(Target::AVX2) || target.arch == Target::ARM,
                  .reciprocals = true,
                  .strict = target.has_feature(Target::StrictFloat)});
}

LoweringOptions lowering_options(const Program& program, const Target& target,
                                 const Machine& machine) {
    LoweringOptions options{with_vectors_of(target, machine),
                            std::vector<std::optional<int>>(buffer_arrays(program).size()),
                            !target.has_feature(Target::NoStreaming)};
    if (const std::optional<Target> dsp = offload_target(target))
        options.dsp = host_machine(*dsp, 1);
    return options;
}

std::vector<const Array*> buffer_arrays(const Program& program) {
    std::vector<const Array*> arrays;
    arrays.reserve(program.inputs.size());
    for (const Array& input : program.inputs) arrays.push_back(&input);
    for (const Stage* output : program.outputs())
        arrays.insert(arrays.end(), output->types().size(), output);
    return arrays;
}

Lowered lower_scheduled(const Program& program, const Directives& directives,
                        const std::set<Symbol>& wrapping, const LoweringOptions& options,
                        decltype(&lower) passes) {
    ScheduledProgram scheduled = add_stages(program, directives);
    auto owned = std::make_unique<const Program>(std::move(scheduled.program));
    const StageGraph graph(*owned, wrapping);
    const Tree tree = build_tree(graph, scheduled.directives);
    std::optional<StageGraph> algorithm;
    LoweringOptions checked = options;
    for (const Directive& directive : scheduled.directives) {
        if (std::holds_alternative<OnHexagon>(directive.action))
            checked.marked_for_dsp.emplace(directive.stage, directive.where);
    }
    if (adds_stages(directives)) checked.algorithm = &algorithm.emplace(program, wrapping);
    return {std::move(owned), passes(graph, tree, checked), to_string(tree, graph)};
}

Directives root_schedule(const StageGraph& graph) {
    const auto unbounded = find_unbounded_readers(graph);
    Directives directives;
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        if (!unbounded[id]) directives.push_back({graph[id].name(), ComputeAt{}});
    }
    return directives;
}

}  // namespace tilewright::core
