#include "program/graph.h"

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Whether the value depends on where it is computed, other than through what it reads there.
bool follows_coordinates(const Expr& e, const std::function<bool(Symbol)>& callee_does,
                         ExprSet& seen) {
    if (!seen.insert(e).second) return false;
    if (e->op == Op::Var) return is_index(e->type);
    if (e->op == Op::Call && !callee_does(e->name)) return false;
    // The bounds of a select do not depend on its condition, unless that is a single value.
    const auto operands = std::span(e->args).subspan(e->op == Op::Select ? 1 : 0);
    return std::ranges::any_of(
        operands, [&](const Expr& arg) { return follows_coordinates(arg, callee_does, seen); });
}

/// The stages whose values flow into a coordinate. Only their values are worth bounding.
std::vector<bool> find_index_sources(const StageGraph& graph) {
    std::vector<bool> is_source(graph.size());
    for (int id = graph.output(); id >= graph.first_stage(); --id) {
        ExprSet seen;
        const auto mark = [&](const Expr& e) {
            if (e->op == Op::Call) is_source[graph.id(e->name)] = true;
        };
        for (const Expr& read : graph[id].reads) {
            if (is_source[id]) mark(read);
            for (const Expr& coordinate : read->args) for_each_node(coordinate, seen, mark);
        }
    }
    return is_source;
}

}  // namespace

StageGraph::StageGraph(const Program& program, const std::set<Symbol>& wrapping)
    : program_(program) {
    ensure(program.stages.back().is_output, "a rewritten program ends with its output");
    for (const Array& input : program.inputs) nodes_.push_back({{}, &input});
    for (const Stage& stage : program.stages) {
        nodes_.push_back({lift_indices(stage, wrapping.contains(stage.name)), &stage});
        for (const auto& [d, bound] : stage.bounds) {
            nodes_.back().bounds[d] = {cast(index_type, simplify(bound.first)),
                                       cast(index_type, simplify(bound.last))};
        }
    }
    for (int id = 0; id < size(); ++id) ids_.emplace(nodes_[id].name(), id);

    for (int id = output(); id >= first_stage(); --id) {
        for (const Expr& read : nodes_[id].reads) {
            std::vector<int>& consumers = nodes_[ids_.at(read->name)].consumers;
            if (consumers.empty() || consumers.back() != id) consumers.push_back(id);
        }
    }

    values_.resize(nodes_.size());
    const std::vector<bool> is_source = find_index_sources(*this);
    const auto callee_does = [&](Symbol name) {
        return !nodes_[id(name)].is_input() && !values_[id(name)];
    };
    for (int stage = first_stage(); stage < size(); ++stage) {
        ExprSet seen;
        if (!is_source[stage] || follows_coordinates(nodes_[stage].value, callee_does, seen))
            continue;
        const Range all = range_of(Int(32));
        const Interval anywhere{int_constant(index_type, all.lo), int_constant(index_type, all.hi)};
        values_[stage] =
            intervals(stage, Box(nodes_[stage].axes.size(), anywhere))(nodes_[stage].value);
    }
}

std::optional<int> StageGraph::find(Symbol name) const {
    const auto found = ids_.find(name);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

IntervalAnalysis StageGraph::intervals(int stage, const Box& region) const {
    IntervalAnalysis::Scope scope;
    for (size_t d = 0; d < region.size(); ++d) scope.emplace(nodes_[stage].axes[d], region[d]);
    return IntervalAnalysis(std::move(scope), [this](const Expr& call, IntervalAnalysis& caller) {
        return value_bounds(call, caller);
    });
}

std::optional<Interval> StageGraph::value_bounds(const Expr& call, IntervalAnalysis& caller) const {
    const int callee = id(call->name);
    if (nodes_[callee].is_input() || values_[callee]) return values_[callee];

    Box region;
    std::vector<const Node*> key;
    for (const Expr& coordinate : call->args) {
        region.push_back(caller(coordinate));
        key.insert(key.end(), {&*region.back().lo, &*region.back().hi});
    }
    auto known = evaluated_.find({callee, key});
    if (known == evaluated_.end()) {
        // The region is kept so that the key's nodes stay alive.
        Interval bounds = intervals(callee, region)(nodes_[callee].value);
        known = evaluated_.try_emplace({callee, key}, region, std::move(bounds)).first;
    }
    return known->second.second;
}

}  // namespace tilewright::core
