#include "autoschedule/stage_work.h"

#include <cmath>
#include <numeric>

#include "ir/simplify.h"
#include "program/bounds.h"
#include "program/free_names.h"

namespace tilewright::core {
namespace {

/// A vector of integers is divided lane by lane.
constexpr size_t division_nodes = 64;

ArrayShape buffer_shape(const Array& array, std::vector<double> extents, const Sizes& sizes) {
    ArrayShape shape{std::move(extents), {}};
    for (int d = 0; d < array.rank(); ++d) {
        const auto known = sizes.values.find(input_shape(Op::InputStride, array.name, d));
        const int64_t stride = known == sizes.values.end() ? 0 : as_int(known->second).value_or(0);
        const bool is_near = stride >= 1 && stride <= short_axis;
        shape.strides.push_back(is_near ? static_cast<double>(stride) : INFINITY);
    }
    return shape;
}

/// The first dimension that is long, and close in memory.
std::optional<int> natural_dimension(const ArrayShape& shape) {
    double inner = 1;
    for (size_t d = 0; d < shape.extents.size(); ++d) {
        const bool is_near =
            shape.is_internal ? inner <= short_axis : std::isfinite(shape.strides[d]);
        if (shape.extents[d] > short_axis && is_near) return d;
        inner *= shape.extents[d];
    }
    return shape.extents.empty() ? std::nullopt : std::optional(0);
}

DefinitionWork measure_definition(const GraphNode& node, int id, int index, const StageWork& stage,
                                  const Sizes& sizes, const Machine& machine) {
    const Definition& definition = node.definition(index);
    DefinitionWork work;
    ExprMap ranged;
    for (const Range& range : expected_domain(definition, sizes)) {
        const Symbol name(fmt::format("#{}.{}.{}", id, index, work.steps.size()));
        work.steps.push_back(variable(name, index_type, range));
        ranged.emplace(definition.axes[ranged.size()], work.steps.back());
        work.iterations *= extent_of(range);
    }
    for (size_t d = 0; d < stage.shape.extents.size(); ++d) {
        if (!definition.pure_axes[d]) work.iterations /= stage.shape.extents[d];
        work.scatters |= definition.coordinates[d]->reads_memory;
    }
    work.arithmetic = arithmetic_cycles(definition, machine);
    Rewriter with_ranges = substitution(std::move(ranged));
    for (const Expr& read : definition.reads) {
        if (read->name != node.name()) work.reads.push_back(with_ranges(read));
    }
    return work;
}

void measure_code(const Definition& definition, const Sizes& sizes, StageWork& stage) {
    const double points = points_in(expected_domain(definition, sizes));
    const size_t copies = points <= short_reduction ? static_cast<size_t>(points) : 1;
    stage.depth = std::max(stage.depth, definition.value->depth);
    for_each_node(definition.value, [&](const Expr& e) {
        if (is_index(e->type) || e->args.empty()) return;
        const bool divides =
            (e->op == Op::Div || e->op == Op::Mod) && !e->type.is_float() && !is_const(e[1]);
        stage.nodes += copies * (divides ? division_nodes : 1);
        if (e->reads_memory) stage.widest_bytes = std::max(stage.widest_bytes, e->type.bytes());
    });
}

}  // namespace

double StageWork::points() const {
    return std::accumulate(shape.extents.begin(), shape.extents.end(), 1.0, std::multiplies());
}

std::vector<StageWork> measure_stages(const StageGraph& graph, const Sizes& sizes,
                                      const Machine& machine) {
    std::vector<std::vector<double>> extents = expected_extents(graph, sizes);
    const auto unbounded = find_unbounded_readers(graph);
    std::vector<StageWork> stages;
    for (int id = 0; id < graph.size(); ++id) {
        const GraphNode& node = graph[id];
        extents[id].resize(node.array->rank(), 1);
        StageWork& stage = stages.emplace_back();
        const bool is_internal = !node.is_input() && !node.is_output();
        stage.shape = is_internal ? dense_along(extents[id], std::nullopt)
                                  : buffer_shape(*node.array, extents[id], sizes);
        stage.along = natural_dimension(stage.shape);
        if (is_internal) stage.shape = dense_along(extents[id], stage.along);
        stage.is_unbounded = unbounded[id].has_value();
        for (int i = 0; !node.is_input() && i < node.definitions(); ++i) {
            stage.definitions.push_back(measure_definition(node, id, i, stage, sizes, machine));
            stage.has_long_reduction |= stage.definitions.back().iterations > short_reduction;
            measure_code(node.definition(i), sizes, stage);
        }
        if (stage.nodes > 0) --stage.nodes;
    }
    return stages;
}

bool moves_along(const Definition& definition, const Expr& axis, size_t dimension) {
    for (size_t d = 0; d < definition.coordinates.size(); ++d) {
        const Expr& place = definition.coordinates[d];
        if (uses(place, axis->name) != (d == dimension) ||
            (d == dimension && place->reads_memory)) {
            return false;
        }
    }
    return dimension < definition.coordinates.size();
}

NameSupply names_unused_by(const Program& program) {
    NameSupply names = free_names(program);
    for (const Stage& stage : program.stages) {
        for (const Symbol axis : stage.axes) names.reserve(axis);
        for (const Update& update : stage.updates) {
            for (const ReductionAxis& axis : update.domain) names.reserve(axis.name);
        }
    }
    return names;
}

}  // namespace tilewright::core
