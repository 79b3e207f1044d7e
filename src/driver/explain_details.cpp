#include "driver/explain_details.h"

#include "driver/call_sizes.h"
#include "driver/explain_tiles.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

/// The loops of each stage at the root, as text.
std::map<int, std::string> loops_by_root(const StageGraph& graph, const Stmt& body) {
    std::map<int, std::string> loops;
    for (const Stmt& root : roots_of(body)) {
        if (const auto stage = stage_stored_as(graph, root.as<Produce>()->stage))
            loops[*stage] += to_string(root);
    }
    return loops;
}

/// With numbers for the shapes, and for all that follows from them.
Stmt at_sizes(const Stmt& loops, const Sizes& sizes) {
    ExprMap values;
    for (const auto& [name, value] : sizes.values) {
        if (is_shape(name)) values[name] = value;
    }
    Rewriter evaluate = evaluator(values);
    for_each_stmt(loops, [&](const Stmt& stmt) {
        if (const auto* let = stmt.as<Let>(); let != nullptr && is_const(evaluate(let->value)))
            values[let->var] = evaluate(let->value);
    });
    return map_exprs(loops, std::ref(evaluate));
}

std::map<Symbol, ExplainedStage> explain_stages(const Program& source, const StageGraph& graph) {
    std::map<Symbol, ExplainedStage> stages;
    for (int id = 0; id < graph.size(); ++id) {
        stages[graph[id].name()].position = id;
        for (const int reader : graph[id].consumers)
            stages[graph[reader].name()].reads.push_back(graph[id].name());
    }
    for (const Stage& stage : source.stages) {
        const auto found = stages.find(stage.name);
        if (found == stages.end()) continue;
        found->second.text = print_text({{}, {}, {stage}}, {});
        found->second.places = {stage.where};
        for (const Update& update : stage.updates) found->second.places.push_back(update.where);
    }
    return stages;
}

}  // namespace

ExplainedDetails explain_details(const Program& source, const CompilationSteps& steps,
                                 const Stmt& first_loops,
                                 const std::vector<ExplainedGroup>& groups) {
    const StageGraph& graph = steps.graph;
    ExplainedDetails details{to_string(steps.tree, graph), explain_stages(source, graph)};
    for (const Array& input : source.inputs) details.inputs.push_back(input.name);
    std::map<int, std::string> first = loops_by_root(graph, at_sizes(first_loops, steps.sizes));
    std::map<int, std::string> last = loops_by_root(graph, steps.loops.body);
    const Regions regions = expected_regions(graph, steps.sizes);
    for (const ExplainedGroup& group : groups) {
        const Box& whole = regions.at(graph.id(group.stages.front()));
        GroupDetails& own = details.groups.emplace_back(
            GroupDetails{typical_tile(steps, first_loops, group, whole)});
        std::set<int> stored;
        for (const Symbol name : group.stages) stored.insert(graph.id(name));
        for (const int id : stored) {
            own.loops += first[id];
            own.lowered += last[id];
        }
    }
    return details;
}

}  // namespace tilewright::core
