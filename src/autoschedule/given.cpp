#include "autoschedule/given.h"

#include "support/overloaded.h"

namespace tilewright::core {

std::vector<Settled> settled_by(const Directives& given, const StageGraph& graph) {
    std::vector<Settled> settled(graph.size());
    Settled unused;
    const auto of = [&](Symbol name) -> Settled& {
        const auto id = graph.find(name);
        return id ? settled[*id] : unused;
    };
    const auto store = [](Settled& stage) {
        stage.is_named = true;
        if (stage.place == Settled::open) stage.place = Settled::stored;
    };
    const auto keep_loops = [&](Settled& stage) {
        store(stage);
        stage.has_loops = true;
    };
    for (const Directive& directive : given) {
        Settled& stage = of(directive.stage);
        stage.is_named = true;
        const auto in_loop_of = [&](const Level& level) {
            store(stage);
            if (!level.is_root()) keep_loops(of(level.stage));
        };
        const auto visitor = Overloaded{
            [&](const ComputeAt& at) {
                in_loop_of(at.level);
                stage.place = at.level.is_root() ? Settled::root : Settled::in_a_loop;
            },
            [&](const ComputeInline&) { stage.place = Settled::inlined; },
            [&](const StoreAt& at) { in_loop_of(at.level); },
            [&](const HoistStorage& at) { in_loop_of(at.level); },
            [&](const ComputeWith& with) {
                in_loop_of(with.level);
                keep_loops(stage);
            },
            [&](const Wrap& wrap) { store(of(wrap.name)); },
            [&](const RFactor& factor) {
                of(factor.name).is_named = true;
                keep_loops(stage);
            },
            [&](const StoreIn&) { store(stage); },
            [&](const ReorderStorage&) { store(stage); },
            [&](const SizeAxis&) { keep_loops(stage); },
            [&](const auto&) { keep_loops(stage); },
        };
        std::visit(visitor, directive.action);
    }

    // The last of the hosts within whose loops each stage must stay.
    std::vector<int> held_until(graph.size(), -1);
    for (const Directive& directive : given) {
        const auto* at = std::get_if<ComputeAt>(&directive.action);
        const auto id = graph.find(directive.stage);
        if (at != nullptr && id) held_until[*id] = graph.find(at->level.stage).value_or(-1);
    }
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        if (settled[id].place == Settled::root) held_until[id] = -1;
        for (const int reader : graph[id].consumers) {
            if (reader >= held_until[id]) continue;
            held_until[reader] = std::max(held_until[reader], held_until[id]);
            Settled::Place& place = settled[reader].place;
            if (place == Settled::open || place == Settled::stored) place = Settled::inlined;
        }
    }
    return settled;
}

}  // namespace tilewright::core
