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
    for (int id = graph.size() - 1; id >= graph.first_stage(); --id) {
        ExprSet seen;
        const auto mark = [&](const Expr& e) {
            if (e->op == Op::Call) is_source[graph.id(e->name)] = true;
        };
        for (int i = 0; i < graph[id].definitions(); ++i) {
            const Definition& definition = graph[id].definition(i);
            for (const Expr& place : definition.coordinates) for_each_node(place, seen, mark);
            for (const Expr& read : definition.reads) {
                if (is_source[id]) mark(read);
                for (const Expr& coordinate : read->args) for_each_node(coordinate, seen, mark);
            }
        }
    }
    return is_source;
}

std::vector<Interval> each_component(const Expr& value, IntervalAnalysis bound) {
    std::vector<Interval> bounds;
    for (const Expr& component : components(value)) bounds.push_back(bound(component));
    return bounds;
}

/// Whether its elements are what its pure definition gives.
bool has_known_values(const GraphNode& node) {
    return !node.is_input() && node.updates.empty() && !node.is_time_level();
}

bool may_skip_all(const Definition& definition) {
    return !definition.guards.empty() ||
           std::ranges::any_of(definition.reduction,
                               [](const Interval& side) { return side.extent()->range.lo < 1; });
}

}  // namespace

std::string GraphNode::label(int definition) const {
    return definition == 0 ? name().str() : fmt::format("{}.update({})", name(), definition - 1);
}

bool GraphNode::is_pure(int d) const {
    return std::ranges::all_of(
        updates, [&](const Definition& update) { return update.pure_axes[d].has_value(); });
}

bool GraphNode::is_pointwise() const {
    for (int d = 0; d < array->rank(); ++d) {
        if (!is_pure(d)) return false;
    }
    return true;
}

StageGraph::StageGraph(const Program& program, const std::set<Symbol>& wrapping)
    : program_(program) {
    ensure(program.stages.back().is_output, "a rewritten program ends with an output");
    const auto note_constraints = [&](const Array& array) {
        for (const ShapeConstraint& fact : array.constraints) {
            if (!fact.value) continue;
            known_shapes_[input_shape(fact.field, array.name, fact.dimension)] = fact.value;
        }
    };
    std::ranges::for_each(program.inputs, note_constraints);
    std::ranges::for_each(program.stages, note_constraints);
    // One shape is often tied to another that is a constant.
    Rewriter chained = substitution(known_shapes_);
    for (auto& [shape, value] : known_shapes_) {
        value = simplify(value);
        if (const Expr next = chained(value); is_const(next)) value = next;
    }

    for (const Array& input : program.inputs) nodes_.push_back({{}, &input});
    for (const Stage& stage : program.stages) add_stage(stage, wrapping.contains(stage.name));
    for (int id = 0; id < size(); ++id) ids_.emplace(nodes_[id].name(), id);
    for (const Stage* output : program.outputs()) outputs_.push_back(id(output->name));
    link();
    bound_values();
}

void StageGraph::add_stage(const Stage& stage, bool may_wrap) {
    GraphNode node{lift_indices(stage, nullptr, may_wrap, known_shapes_), &stage, &stage};
    for (const Update& update : stage.updates) {
        node.updates.push_back(lift_indices(stage, &update, may_wrap, known_shapes_));
    }
    for (const auto& [d, bound] : stage.bounds) {
        node.bounds[d] = {cast(index_type, constrained(bound.first)),
                          cast(index_type, constrained(bound.last))};
    }
    nodes_.push_back(std::move(node));
}

void StageGraph::link() {
    for (int id = size() - 1; id >= first_stage(); --id) {
        GraphNode& node = nodes_[id];
        node.may_be_empty |= node.is_output() && outputs_.size() > 1;
        for (int i = 0; i < node.definitions(); ++i) {
            const bool may_skip = node.may_be_empty || may_skip_all(node.definition(i));
            for (const Expr& read : node.definition(i).reads) {
                GraphNode& source = nodes_[ids_.at(read->name)];
                if (&source == &node) continue;
                source.may_be_empty |= may_skip;
                if (source.consumers.empty() || source.consumers.back() != id) {
                    source.consumers.push_back(id);
                }
            }
        }
    }
}

void StageGraph::bound_values() {
    values_.resize(nodes_.size());
    const std::vector<bool> is_source = find_index_sources(*this);
    const auto callee_does = [&](Symbol name) {
        const GraphNode& callee = nodes_[id(name)];
        return has_known_values(callee) && values_[id(name)].empty();
    };
    const Range all = range_of(Int(32));
    const Interval anywhere{int_constant(index_type, all.lo), int_constant(index_type, all.hi)};
    for (int stage = first_stage(); stage < size(); ++stage) {
        const GraphNode& node = nodes_[stage];
        ExprSet seen;
        if (!is_source[stage] || !has_known_values(node) ||
            follows_coordinates(node.value, callee_does, seen)) {
            continue;
        }
        values_[stage] =
            each_component(node.value, intervals(node, Box(node.axes.size(), anywhere)));
    }
}

std::optional<int> StageGraph::find(Symbol name) const {
    const auto found = ids_.find(name);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

Expr StageGraph::constrained(const Expr& e) const {
    return simplify(substitution(known_shapes_)(e));
}

Box StageGraph::buffer_box(int id) const {
    const auto field = [&](Op op, int d) {
        const Expr shape = input_shape(op, nodes_[id].name(), d);
        const auto known = known_shapes_.find(shape);
        return cast(index_type, known == known_shapes_.end() ? shape : known->second);
    };
    Box box;
    for (int d = 0; d < nodes_[id].array->rank(); ++d) {
        const Expr lo = field(Op::InputMin, d);
        box.push_back({lo, lo + field(Op::InputExtent, d) - 1});
    }
    return box;
}

IntervalAnalysis StageGraph::intervals(const Definition& definition, const Box& domain) const {
    IntervalAnalysis::Scope scope;
    for (size_t i = 0; i < domain.size(); ++i) scope.emplace(definition.axes[i], domain[i]);
    return IntervalAnalysis(std::move(scope), [this](const Expr& call, IntervalAnalysis& caller) {
        return value_bounds(call, caller);
    });
}

std::optional<Interval> StageGraph::value_bounds(const Expr& call, IntervalAnalysis& caller) const {
    const int callee = id(call->name);
    const GraphNode& node = nodes_[callee];
    if (!has_known_values(node)) return std::nullopt;
    if (!values_[callee].empty()) return values_[callee][call->bits];

    Box region;
    std::vector<const Node*> key;
    for (const Expr& coordinate : call->args) {
        region.push_back(caller(coordinate));
        key.insert(key.end(), {&*region.back().lo, &*region.back().hi});
    }
    auto known = evaluated_.find({callee, key});
    if (known == evaluated_.end()) {
        // The region is kept so that the key's nodes stay alive.
        std::vector<Interval> bounds = each_component(node.value, intervals(node, region));
        known = evaluated_.try_emplace({callee, key}, region, std::move(bounds)).first;
    }
    return known->second.second[call->bits];
}

}  // namespace tilewright::core
