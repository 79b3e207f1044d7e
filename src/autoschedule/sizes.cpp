#include "autoschedule/sizes.h"

#include "ir/simplify.h"
#include "program/bounds.h"

namespace tilewright::core {
namespace {

/// A few million points: a long signal, a photograph, or one with channels.
int guessed_extent(int rank, int d) {
    if (rank == 1) return 1 << 22;
    return d < 2 ? 2048 : 3;
}

std::vector<Estimate> shape(const Array& array, const tw_buffer* buffer,
                            const std::vector<Estimate>& like) {
    std::vector<Estimate> result;
    for (int d = 0; d < array.rank(); ++d) {
        Estimate guess{0, guessed_extent(array.rank(), d)};
        if (d < std::ssize(like)) guess = like[d];
        if (buffer != nullptr) guess = {buffer->dim[d].min, buffer->dim[d].extent};
        result.push_back(array.estimates[d].value_or(guess));
    }
    return result;
}

void note_shape(const Array& array, const std::vector<Estimate>& shape, ExprMap& values) {
    Wide stride = 1;
    for (int d = 0; d < array.rank(); ++d) {
        values[input_shape(Op::InputMin, array.name, d)] = int_constant(Int(32), shape[d].min);
        values[input_shape(Op::InputExtent, array.name, d)] =
            int_constant(Int(32), std::max(shape[d].extent, 1));
        values[input_shape(Op::InputStride, array.name, d)] = int_constant(Int(32), stride);
        stride = std::min<Wide>(stride * std::max(shape[d].extent, 1), INT32_MAX);
    }
}

bool is_estimated(const Array& array) {
    return std::ranges::all_of(array.estimates,
                               [](const auto& estimate) { return estimate.has_value(); });
}

bool is_reduced_over(const Program& program, const Array& input) {
    for (const Stage& stage : program.stages) {
        for (const Update& update : stage.updates) {
            for (const ReductionAxis& axis : update.domain) {
                if (uses(axis.extent, input.name)) return true;
            }
        }
    }
    return false;
}

/// An output without estimates is guessed to be like an input or an output that has them.
std::vector<Estimate> likeness(const Program& program, const Stage& output) {
    std::vector<const Array*> models;
    for (const Stage* other : program.outputs()) models.push_back(other);
    for (const Array& input : program.inputs) models.push_back(&input);
    const auto model = std::ranges::find_if(models, [&](const Array* array) {
        return array->rank() == output.rank() && is_estimated(*array);
    });
    return model == models.end() ? std::vector<Estimate>() : shape(**model, nullptr, {});
}

}  // namespace

Sizes expected_sizes(const Program& program, const Arguments* arguments) {
    Sizes sizes{{}, true, {}};
    // The inputs are guessed to be like the output of the highest rank.
    std::vector<Estimate> made;
    size_t buffer = 0;
    for (const Stage* output : program.outputs()) {
        const std::vector<Estimate> own = shape(
            *output, arguments ? arguments->outputs[buffer] : nullptr, likeness(program, *output));
        sizes.is_estimated &= is_estimated(*output);
        for (size_t part = 0; part < output->types().size(); ++part, ++buffer) {
            for (const Estimate& side : own) sizes.output_extents.push_back(side.extent);
        }
        note_shape(*output, own, sizes.values);
        if (own.size() > made.size()) made = own;
    }
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        const Array& input = program.inputs[i];
        // The size of a total or a histogram says nothing of the size of what it reduces.
        const bool is_reduced = !is_estimated(input) && is_reduced_over(program, input);
        // Else real inputs beside an estimated output would describe a call that nobody makes.
        const bool is_given = arguments != nullptr && (is_reduced || !sizes.is_estimated);
        if (is_given && is_reduced) sizes.reduced_inputs.push_back(i);
        note_shape(input, shape(input, is_given ? arguments->inputs[i] : nullptr, made),
                   sizes.values);
    }
    for (size_t i = 0; i < program.parameters.size(); ++i) {
        const Parameter& parameter = program.parameters[i];
        const Scalar given =
            arguments ? arguments->parameters[i]
                      : parameter.default_value.value_or(Scalar::of_int(parameter.type, 1));
        sizes.values[variable(parameter.name, parameter.type)] =
            constant(parameter.estimate.value_or(given));
    }
    return sizes;
}

std::vector<std::vector<double>> expected_extents(const StageGraph& graph, const Sizes& sizes) {
    Rewriter evaluate = substitution(sizes.values);
    const auto to_numbers = [&](int stage, Box& region) {
        apply_bounds(graph[stage], region);
        for (Interval& side : region) side = {evaluate(side.lo), evaluate(side.hi)};
    };
    std::vector<std::vector<double>> extents(graph.size());
    for (const auto& [id, region] : infer_regions(graph, to_numbers)) {
        const bool is_updated = !graph[id].updates.empty();
        for (const Interval& side : is_updated ? cover(graph, id, region).storage() : region) {
            extents[id].push_back(
                std::max(static_cast<double>(evaluate(side.extent())->range.hi), 1.0));
        }
    }
    return extents;
}

std::vector<Range> expected_domain(const Definition& definition, const Sizes& sizes) {
    std::vector<Range> domain;
    if (definition.reduction.empty()) return domain;
    Rewriter evaluate = substitution(sizes.values);
    for (const Interval& side : definition.reduction) {
        const Wide first = evaluate(side.lo)->range.lo;
        domain.push_back({first, std::max(first, evaluate(side.hi)->range.hi)});
    }
    return domain;
}

double extent_of(const Range& range) {
    return static_cast<double>(range.hi - range.lo + 1);
}

double points_in(const std::vector<Range>& box) {
    double points = 1;
    for (const Range& side : box) points *= extent_of(side);
    return points;
}

}  // namespace tilewright::core
