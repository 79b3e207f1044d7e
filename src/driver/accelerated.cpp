#include "driver/accelerated.h"

#include "driver/c_source.h"
#include "driver/call_kind.h"
#include "driver/failures.h"
#include "driver/machine_code.h"
#include "lower/lower_plan.h"
#include "machine/target_support.h"
#include "program/validate.h"
#include "reference/interpreter.h"
#include "scratchpad/narrowing.h"
#include "support/error.h"

namespace tilewright::core {

Accelerated::Accelerated(const Program& program, Accelerator machine, const PlannerOptions& options,
                         const Target& target)
    : given_(program),
      machine_(std::move(machine)),
      target_(target),
      program_(
          std::make_unique<Program>(narrow_floats(rewrite_for(program, target), machine_.element))),
      graph_(std::make_unique<StageGraph>(*program_)),
      network_(std::make_unique<Network>(*graph_)),
      layers_(plan_layers(*network_, machine_, options)) {}

TileCost Accelerated::cost() const {
    TileCost total;
    for (const PlannedLayer& layer : layers_) total += layer.best().cost;
    return total;
}

double Accelerated::seconds() const {
    double total = 0;
    for (const PlannedLayer& layer : layers_) total += layer.best().cost.seconds(machine_);
    return total;
}

bool Accelerated::regroups_floats() const {
    return std::ranges::any_of(layers_, [&](const PlannedLayer& layer) {
        const TileNest& nest = layer.nest;
        const auto reduces = [&](int axis) { return nest.axes[axis].is_reduction; };
        return std::ranges::any_of(layer.best().order, reduces) &&
               is_float_sum(*graph()[nest.residents[*nest.head].node].stage);
    });
}

void Accelerated::check_types() const {
    if (machine_.element.is_float()) return;
    for (int id = 0; id < graph().size(); ++id) {
        const GraphNode& node = graph()[id];
        if (node.is_input() ? !node.array->type.is_float()
                            : std::ranges::none_of(node.stage->types(), &Type::is_float))
            continue;
        fail(node.array->where,
             "`{}` has floats, but the elements of {} are {}\n"
             "  such a program can be planned, but must be quantised before it can run",
             node.name(), machine_.name, machine_.element.to_string());
    }
}

DmaCount Accelerated::run(const Arguments& arguments) const {
    check_types();
    check_arguments(*program_, arguments);
    if (!runs_natively(target_))
        fail({}, "an accelerator is simulated on this computer, not on {}", target_.to_string());
    const LoopProgram loops = lower_plan(*network_, machine_, layers_);
    const MachineCode code(compile_objects(loops, target_));
    std::vector<int64_t> report;
    const Failure* failure = code.run(buffers_of(arguments), arguments.parameters, report);
    const DmaCount moved = take_dma_count();
    if (failure != nullptr) refuse(*failure, report);
    ensure(static_cast<double>(moved.bytes) == cost().bytes &&
               static_cast<double>(moved.transfers) == cost().transfers,
           "a run moves just what its plan says");
    return moved;
}

void Accelerated::interpret(const Arguments& arguments) const {
    core::interpret(*program_, arguments);
}

std::string Accelerated::loops() const {
    check_types();
    return to_string(lower_plan(*network_, machine_, layers_).body);
}

Accelerated::CFiles Accelerated::to_c(const std::string& name, const std::vector<Symbol>& arguments,
                                      const std::map<Symbol, const tw_buffer*>& constants) const {
    check_types();
    const Signature signature = make_signature(name, arguments, {{given_, {}, target_, constants}});
    TargetVersions versions{};
    versions.target = target_;
    versions.inner_strides.resize(buffer_arrays(*program_).size());
    for (const auto& [input, buffer] : constants)
        versions.constants[input] = copy_constant(input, *buffer);
    versions.scheduled = {std::make_unique<Program>(*program_),
                          lower_plan(*network_, machine_, layers_), ""};
    versions.query = lower_bounds_query(graph());
    return {c_header(signature), c_source(signature, versions)};
}

}  // namespace tilewright::core
