#include "lower/lower_plan.h"

#include "ir/simplify.h"
#include "lower/entry_checks.h"
#include "lower/layer_loops.h"

namespace tilewright::core {
namespace {

/// Gives arrays their homes in main memory, in the types that the accelerator moves.
class HomeMaker {
public:
    HomeMaker(const Network& network, const Accelerator& machine, Lowering& lowering)
        : network_(network), graph_(network.graph()), machine_(machine), lowering_(lowering) {}

    /// The caller's own buffer serves if it has the right type. Else the CPU converts it.
    void add_buffer(const ExternalBuffer& buffer) {
        const int id = graph_.id(buffer.array->name);
        if (!network_.is_needed(id)) return;
        Placed own{buffer.name, buffer.type, index_constant(0)};
        for (const Interval& side : graph_.buffer_box(id)) {
            const int d = static_cast<int>(own.mins.size());
            own.mins.push_back(side.lo);
            own.strides.push_back(cast(index_type, input_shape(Op::InputStride, buffer.name, d)));
        }
        const Type held = machine_.held_type(buffer.type);
        if (held == buffer.type) return homes[id].push_back(std::move(own));
        const Placed& copy = add_array(id, held);
        const bool is_input = graph_[id].is_input();
        const Placed& to = is_input ? copy : own;
        const Placed& from = is_input ? own : copy;
        const Box& box = network_.whole(id).box;
        const Stmt loops = loops_over(box, buffer.name.str(), lowering_, [&](const auto& point) {
            return Store{to.at(point), cast(to.type, from.at(point))};
        });
        (is_input ? before : after).emplace_back(Produce{copy.buffer, box, {}, loops});
    }

    const Placed& add_array(int id, Type type) {
        const Array& array = *graph_[id].array;
        Placed home{lowering_.names.fresh(array.name.str()), type, index_constant(0)};
        Expr count = index_constant(1);
        for (const Interval& side : network_.whole(id).box) {
            home.mins.push_back(side.lo);
            home.strides.push_back(count);
            count = count * side.extent();
        }
        before.emplace_back(Allocate{home.buffer, type, count, MemoryType::Heap});
        return homes[id].emplace_back(std::move(home));
    }

    void add_results(const PlannedLayer& layer) {
        for (size_t r = 0; r < layer.berths.size(); ++r) {
            const Resident& resident = layer.nest.residents[r];
            if (resident.is_operand || homes.contains(resident.node) ||
                layer.berths[r].cost.transfers == 0)
                continue;
            for (const Type type : resident.types) add_array(resident.node, type);
        }
    }

    Homes homes;
    std::vector<Stmt> before;
    std::vector<Stmt> after;

private:
    const Network& network_;
    const StageGraph& graph_;
    const Accelerator& machine_;
    Lowering& lowering_;
};

}  // namespace

LoopProgram lower_plan(const Network& network, const Accelerator& machine,
                       const std::vector<PlannedLayer>& layers) {
    LoopProgram program;
    const Tree no_tree;
    const LoweringOptions no_options{};
    Lowering lowering{network.graph(), no_tree, no_options, program};
    describe_arguments(lowering);
    Entry entry = check_on_entry(lowering);
    for (Failure& failure : program.failures) {
        if (failure.kind != Failure::index_wraps) continue;
        failure.kind = Failure::requirement_failed;
        failure.message = fmt::format("the coordinates of `{}` overflow, which no plan allows for",
                                      escaped(failure.stage.str()));
    }

    HomeMaker memory(network, machine, lowering);
    for (const Scratchpad& scratchpad : machine.scratchpads) {
        const Symbol name = lowering.names.fresh(scratchpad.label());
        program.scratchpads.push_back(name);
        memory.before.emplace_back(
            Allocate{name, UInt(8), index_constant(scratchpad.bytes), MemoryType::Heap});
    }
    for (const ExternalBuffer& buffer : program.buffers) memory.add_buffer(buffer);
    for (const PlannedLayer& layer : layers) memory.add_results(layer);
    Block work{std::move(memory.before)};
    for (const PlannedLayer& layer : layers)
        work.stmts.push_back(layer_loops(layer, machine, memory.homes, lowering));
    std::ranges::move(memory.after, std::back_inserter(work.stmts));

    entry.stmts.push_back(shorten_lifetimes(work, lowering));
    entry.assertions.push_back(branch(entry.has_work, Block{std::move(entry.stmts)}));
    program.body = extract_effects(Block{std::move(entry.assertions)}, lowering);
    return program;
}

}  // namespace tilewright::core
