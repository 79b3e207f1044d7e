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
    for (int d = 0; d < array.rank(); ++d) {
        values[input_shape(Op::InputMin, array.name, d)] = int_constant(Int(32), shape[d].min);
        values[input_shape(Op::InputExtent, array.name, d)] =
            int_constant(Int(32), std::max(shape[d].extent, 1));
    }
}

bool is_estimated(const Array& array) {
    return std::ranges::all_of(array.estimates,
                               [](const auto& estimate) { return estimate.has_value(); });
}

}  // namespace

Sizes expected_sizes(const Program& program, const Arguments* arguments) {
    const Stage& output = *program.outputs()[0];
    const auto model = std::ranges::find_if(program.inputs, [&](const Array& input) {
        return input.rank() == output.rank() && is_estimated(input);
    });
    const std::vector<Estimate> made =
        shape(output, arguments ? arguments->outputs[0] : nullptr,
              model == program.inputs.end() ? std::vector<Estimate>() : shape(*model, nullptr, {}));

    Sizes sizes{{}, is_estimated(output), {}};
    for (const Estimate& side : made) sizes.output_extents.push_back(side.extent);
    note_shape(output, made, sizes.values);
    // Real inputs beside an estimated output would describe a call that nobody makes.
    const bool use_arguments = arguments != nullptr && !sizes.is_estimated;
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        const Array& input = program.inputs[i];
        note_shape(input, shape(input, use_arguments ? arguments->inputs[i] : nullptr, made),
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
        for (const Interval& side : region) {
            extents[id].push_back(
                std::max(static_cast<double>(evaluate(side.extent())->range.hi), 1.0));
        }
    }
    return extents;
}

}  // namespace tilewright::core
