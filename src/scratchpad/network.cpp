#include "scratchpad/network.h"

#include "ir/simplify.h"
#include "program/map_expressions.h"
#include "program/rewrite.h"
#include "scratchpad/tile_bounds.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

void fix_shape(Array& array, const tw_buffer& buffer, std::vector<Expr>& requirements) {
    // The user's own constraints must still hold.
    std::erase_if(array.constraints, [&](const ShapeConstraint& fact) {
        if (fact.field == Op::InputStride) return false;
        const Expr shape = input_shape(fact.field, array.name, fact.dimension);
        const Expr holds = make(Op::Eq, Bool(), {shape, fact.value});
        requirements.push_back(
            named(Op::Require, Bool(), Symbol("a constraint on a buffer's shape"), {holds, holds}));
        return true;
    });
    for (int d = 0; d < array.rank(); ++d) {
        for (const auto& [field, value] :
             {std::pair(Op::InputMin, buffer.dim[d].min), {Op::InputExtent, buffer.dim[d].extent}})
            array.constraints.push_back({field, d, int_constant(Int(32), value), array.where});
    }
}

bool decides_sizes(const StageGraph& graph, const Regions& regions, Symbol parameter) {
    const auto uses_it = [&](const Box& box) {
        return std::ranges::any_of(box, [&](const Interval& side) {
            return uses(side.lo, parameter) || uses(side.hi, parameter);
        });
    };
    return std::ranges::any_of(regions, [&](const auto& entry) {
        const auto& [id, region] = entry;
        if (uses_it(region)) return true;
        return !graph[id].is_input() &&
               (uses_it(cover(graph, id, region).storage()) ||
                std::ranges::any_of(graph[id].updates, uses_it, &Definition::reduction));
    });
}

bool only_moves_elements(const Expr& e) {
    if (!e->reads_memory) return true;
    switch (e->op) {
    case Op::Call:
        return std::ranges::none_of(e->args, [](const Expr& arg) { return arg->reads_memory; });
    case Op::Cast:
    case Op::Likely: return only_moves_elements(e[0]);
    case Op::Select:
        return !e[0]->reads_memory && only_moves_elements(e[1]) && only_moves_elements(e[2]);
    default: return false;
    }
}

bool uses_parameters(const Expr& index) {
    bool found = false;
    for_each_node(index, [&](const Expr& e) {
        found |= is_shape(e) || (e->op == Op::Var && !is_index(e->type));
    });
    return found;
}

bool is_always_empty(const Box& box) {
    return std::ranges::any_of(
        box, [](const Interval& side) { return side.hi->range.hi < side.lo->range.lo; });
}

Box clipped(Box box, const Box& limits) {
    for (size_t d = 0; d < box.size(); ++d)
        box[d] = {max(box[d].lo, limits[d].lo), min(box[d].hi, limits[d].hi)};
    return box;
}

}  // namespace

Program with_fixed_sizes(Program program, const Arguments& arguments) {
    for (size_t i = 0; i < program.inputs.size(); ++i)
        fix_shape(program.inputs[i], *arguments.inputs[i], program.requirements);
    size_t next = 0;
    for (const Stage* output : program.outputs()) {
        Stage& stage = program.stages[output - program.stages.data()];
        fix_shape(stage, *arguments.outputs[next], program.requirements);
        next += output->types().size();
    }
    const Program rewritten = rewrite_algorithm(program, {});
    const StageGraph graph(rewritten);
    const Regions regions = infer_regions(graph);
    ExprMap values;
    for (size_t i = 0; i < program.parameters.size(); ++i) {
        const Parameter& parameter = program.parameters[i];
        if (!decides_sizes(graph, regions, parameter.name)) continue;
        const Expr var = variable(parameter.name, parameter.type);
        const Expr value = values[var] = constant(arguments.parameters[i]);
        const Expr holds = make(Op::Eq, Bool(), {var, value});
        const Symbol message("the plan is for other values of the parameters");
        program.requirements.push_back(named(Op::Require, Bool(), message, {holds, holds}));
    }
    Rewriter replace([&](const Expr& e, std::vector<Expr> args) {
        return values.contains(e) ? values.at(e) : with_args(e, std::move(args));
    });
    for (Stage& stage : program.stages) map_expressions(stage, std::ref(replace));
    return program;
}

double points_of(const Box& box) {
    double points = 1;
    for (const Interval& side : box)
        points *= std::max(static_cast<double>(side.extent()->range.hi), 0.0);
    return points;
}

Network::Network(const StageGraph& graph) : graph_(graph) {
    const std::vector<std::optional<int>> unbounded = find_unbounded_readers(graph);
    for (int id = 0; id < graph.size(); ++id) {
        const GraphNode& node = graph[id];
        const bool is_pure = !node.is_input() && node.updates.empty();
        if (node.is_time_level() || (!node.is_input() && !find_all(node.value, Op::Undef).empty()))
            fail(node.array->where, "cannot plan `{}` for an accelerator, since it uses `{}`",
                 node.name(), node.is_time_level() ? "iterate" : "undef");
        is_view_.push_back(unbounded[id] ||
                           (is_pure && !node.is_output() && only_moves_elements(node.value)));
        const auto is_fixed = [&](const Expr& read) { return is_constant_[graph.id(read->name)]; };
        is_constant_.push_back(node.is_input()
                                   ? node.array->is_constant
                                   : is_pure && std::ranges::all_of(node.reads, is_fixed));
    }
    Regions pending;
    for (const int output : graph.outputs()) pending[output] = graph.buffer_box(output);
    while (!pending.empty()) {
        auto [id, region] = *pending.rbegin();
        pending.erase(id);
        for (Interval& side : region) {
            side = {int_constant(index_type, side.lo->range.lo),
                    int_constant(index_type, side.hi->range.hi)};
        }
        // A buffer that is too small is refused on entry.
        if (graph[id].is_input() || graph[id].is_output())
            region = clipped(region, graph.buffer_box(id));
        if (is_always_empty(region)) continue;
        Demand& demand = whole_[id] = {{}, region};
        if (graph[id].is_input()) continue;
        demand.coverage = cover(graph, id, region);
        demand.box = demand.coverage.storage();
        add_needs(id, demand.coverage, pending);
    }
}

void Network::add_needs(int stage, const Coverage& coverage, Regions& pending) const {
    for (int i = 0; i < graph_[stage].definitions(); ++i) {
        if (!is_always_empty(coverage.domains[i]))
            add_reads(graph_, {stage, i, coverage.domains[i]}, 0, pending);
    }
}

std::set<int> Network::readers(int id) const {
    std::set<int> found;
    std::set<int> pending{id};
    while (!pending.empty()) {
        for (const int reader : graph_[pending.extract(pending.begin()).value()].consumers) {
            if (is_needed(reader)) (is_view(reader) ? pending : found).insert(reader);
        }
    }
    return found;
}

bool Network::is_read_in_place(int id) const {
    const GraphNode& node = graph_[id];
    if (node.is_output() || node.consumers.size() != 1) return false;
    const int consumer = node.consumers.front();
    const GraphNode& reader = graph_[consumer];
    if (is_view(consumer) || !reader.updates.empty()) return false;
    const std::vector<Expr>* place = nullptr;
    for (const Expr& read : reader.reads) {
        if (read->name != node.name()) continue;
        if (place != nullptr && *place != read->args) return false;
        place = &read->args;
    }
    return std::ranges::is_permutation(*place, reader.axes);
}

std::map<int, Demand> Network::demands(int root, const Box& region, const std::set<int>& stages,
                                       const std::function<void(int, Demand&)>& adjust) const {
    std::map<int, Demand> done;
    Regions pending{{root, region}};
    while (!pending.empty()) {
        auto [id, needed] = *pending.rbegin();
        pending.erase(id);
        if (!is_needed(id)) continue;
        // A parameter that leaves the whole as it is may still move a tile within that.
        for (size_t d = 0; d < needed.size(); ++d) {
            if (uses_parameters(needed[d].lo) || uses_parameters(needed[d].hi))
                needed[d] = whole(id).box[d];
        }
        Demand& demand = done[id] = {{}, clipped(std::move(needed), whole(id).box)};
        if (!stages.contains(id) && !is_view(id)) continue;
        demand.coverage = cover(graph_, id, demand.box);
        demand.box = demand.coverage.storage();
        if (adjust) adjust(id, demand);
        if (!graph_[id].updates.empty()) {
            add_needs(id, demand.coverage, pending);
            continue;
        }
        for (const auto& [source, box] : reads_of_tile(graph_, id, demand.box, whole(id).box)) {
            Box& all = pending.try_emplace(source, box).first->second;
            std::ranges::transform(all, box, all.begin(),
                                   [](auto& a, auto& b) { return hull(a, b); });
        }
    }
    return done;
}

}  // namespace tilewright::core
