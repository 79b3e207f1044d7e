#include "autoschedule/sizes.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// A shorter row of pixels is not worth code of its own.
constexpr int shortest_pixel_row = 64;

using Extents = std::vector<Estimate>;

/// A few million points: a long signal, a photograph, or one with channels.
int guessed_extent(int rank, int d) {
    if (rank == 1) return 1 << 22;
    return d < 2 ? 2048 : 3;
}

std::optional<int> as_constant(const Expr& e) {
    const std::optional<int64_t> value = e ? as_int(simplify(e)) : std::nullopt;
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::optional<int> constrained_to(const Array& array, Op field, int d) {
    for (const ShapeConstraint& constraint : array.constraints) {
        if (constraint.field == field && constraint.dimension == d)
            return as_constant(constraint.value);
    }
    return std::nullopt;
}

/// The user's estimate, or else the only coordinates that the user allows.
std::optional<Estimate> stated_side(const Array& array, const std::map<int, Bound>& bounds, int d) {
    if (array.estimates[d]) return array.estimates[d];
    if (const std::optional<int> extent = constrained_to(array, Op::InputExtent, d))
        return Estimate{constrained_to(array, Op::InputMin, d).value_or(0), *extent};
    if (!bounds.contains(d)) return std::nullopt;
    const std::optional<int> first = as_constant(bounds.at(d).first);
    const std::optional<int> last = as_constant(bounds.at(d).last);
    if (!first || !last) return std::nullopt;
    return Estimate{
        *first, static_cast<int>(std::clamp<int64_t>(int64_t{*last} - *first + 1, 0, INT32_MAX))};
}

struct Choice {
    Extents sides;
    bool is_guessed = false;
};

Choice choose_extents(const Array& array, const std::map<int, Bound>& bounds,
                      const tw_buffer* buffer, const Extents& like) {
    Choice choice;
    // After a first dimension of channels come the two of a photograph.
    const std::optional<Estimate> first =
        array.rank() > 2 ? stated_side(array, bounds, 0) : std::nullopt;
    const int channels = first && first->extent <= largest_known_stride ? 1 : 0;
    for (int d = 0; d < array.rank(); ++d) {
        std::optional<Estimate> side = stated_side(array, bounds, d);
        if (!side && buffer != nullptr) side = {buffer->dim[d].min, buffer->dim[d].extent};
        if (!side && d < std::ssize(like)) side = like[d];
        choice.is_guessed |= !side;
        choice.sides.push_back(
            side.value_or(Estimate{0, guessed_extent(array.rank(), d - channels)}));
    }
    return choice;
}

/// Those that hold at any size: the user's, and the ones that code for `buffer` is compiled for.
std::map<int, int> fixed_strides(const Array& array, const tw_buffer* buffer) {
    std::map<int, int> strides;
    if (buffer != nullptr && array.rank() > 0) {
        strides = pixel_strides({buffer->dim, buffer->dim + array.rank()});
        strides[0] = buffer->dim[0].stride;
    }
    for (int d = 0; d < array.rank(); ++d) {
        if (const auto stride = constrained_to(array, Op::InputStride, d)) strides[d] = *stride;
    }
    return strides;
}

/// The buffer's own strides if it has these extents. Else the free ones are dense.
std::vector<tw_dimension> with_strides(const Array& array, const Extents& sides,
                                       const tw_buffer* buffer) {
    std::vector<tw_dimension> shape;
    bool is_given = buffer != nullptr;
    for (int d = 0; d < array.rank(); ++d) {
        is_given = is_given && buffer->dim[d].extent == sides[d].extent;
        shape.push_back({sides[d].min, sides[d].extent, is_given ? buffer->dim[d].stride : 0, 0});
    }
    if (is_given) return shape;
    const std::map<int, int> fixed = fixed_strides(array, buffer);
    const auto span_of = [&](int d, int64_t stride) {
        return std::min<int64_t>(std::abs(stride) * std::max(sides[d].extent, 1), INT32_MAX);
    };
    int64_t next = 1;
    for (const auto& [d, stride] : fixed) {
        shape[d].stride = stride;
        // A constraint on the distance between rows leaves the elements of a row dense.
        if (fixed.contains(0)) next = std::max(next, span_of(d, stride));
    }
    for (int d = 0; d < array.rank(); ++d) {
        if (!fixed.contains(d)) shape[d].stride = static_cast<int>(next);
        next = std::max(next, span_of(d, shape[d].stride));
    }
    return shape;
}

void note_shape(const Array& array, const std::vector<tw_dimension>& shape, ExprMap& values) {
    for (int d = 0; d < array.rank(); ++d) {
        values[input_shape(Op::InputMin, array.name, d)] = int_constant(Int(32), shape[d].min);
        values[input_shape(Op::InputExtent, array.name, d)] =
            int_constant(Int(32), std::max(shape[d].extent, 1));
        values[input_shape(Op::InputStride, array.name, d)] =
            int_constant(Int(32), shape[d].stride);
    }
}

void note_guess(const Array& array, const Choice& choice, Sizes& sizes) {
    if (!choice.is_guessed) return;
    std::vector<int> extents(choice.sides.size());
    std::ranges::transform(choice.sides, extents.begin(), &Estimate::extent);
    sizes.guesses.emplace_back(array.name, std::move(extents));
}

bool is_estimated(const Array& array) {
    return std::ranges::all_of(array.estimates,
                               [](const auto& estimate) { return estimate.has_value(); });
}

bool sizes_a_reduction(const Program& program, Symbol name) {
    for (const Stage& stage : program.stages) {
        // So does the box of an iteration, all of which is computed for any output.
        for (const auto& [d, side] : stage.bounds) {
            if (stage.is_time_level() && uses(side.last, name)) return true;
        }
        for (const Update& update : stage.updates) {
            for (const ReductionAxis& axis : update.domain) {
                if (uses(axis.extent, name)) return true;
            }
        }
    }
    return false;
}

/// An output without estimates is guessed to be like an input or an output that has them.
Extents likeness(const Program& program, const Stage& output) {
    std::vector<const Array*> models;
    for (const Stage* other : program.outputs()) models.push_back(other);
    for (const Array& input : program.inputs) models.push_back(&input);
    const auto model = std::ranges::find_if(models, [&](const Array* array) {
        return array->rank() == output.rank() && is_estimated(*array);
    });
    return model == models.end() ? Extents() : choose_extents(**model, {}, nullptr, {}).sides;
}

/// Gives the extents of the output of the highest rank.
Extents note_outputs(const Program& program, const Arguments* arguments, Sizes& sizes) {
    Extents highest;
    size_t next = 0;
    const auto buffer = [&] { return arguments != nullptr ? arguments->outputs[next] : nullptr; };
    for (const Stage* output : program.outputs()) {
        const Choice own =
            choose_extents(*output, output->bounds, buffer(), likeness(program, *output));
        sizes.is_estimated &= is_estimated(*output);
        note_guess(*output, own, sizes);
        note_shape(*output, with_strides(*output, own.sides, buffer()), sizes.values);
        for (size_t part = 0; part < output->types().size(); ++part, ++next) {
            for (const Estimate& side : own.sides) sizes.output_extents.push_back(side.extent);
            sizes.shapes.push_back(with_strides(*output, own.sides, buffer()));
        }
        if (own.sides.size() > highest.size()) highest = own.sides;
    }
    return highest;
}

void note_inputs(const Program& program, const Arguments* arguments, const Extents& like,
                 Sizes& sizes) {
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        const Array& input = program.inputs[i];
        const tw_buffer* buffer = arguments != nullptr ? arguments->inputs[i] : nullptr;
        // The size of a total or a histogram says nothing of the size of what it reduces.
        const bool is_reduced = !is_estimated(input) && sizes_a_reduction(program, input.name);
        // Else real inputs beside an estimated output would describe a call that nobody makes.
        const bool is_given = is_reduced || !sizes.is_estimated;
        const bool is_unlike = is_reduced && std::ssize(like) < std::max(input.rank(), 2);
        const Choice own =
            choose_extents(input, {}, is_given ? buffer : nullptr, is_unlike ? Extents() : like);
        if (is_reduced) {
            sizes.reduced_inputs.push_back(i);
            note_guess(input, own, sizes);
        }
        sizes.shapes[i] = with_strides(input, own.sides, buffer);
        note_shape(input, sizes.shapes[i], sizes.values);
    }
}

}  // namespace

std::map<int, int> pixel_strides(std::span<const tw_dimension> shape) {
    const auto is_small = [](const tw_dimension& d) {
        return d.stride >= 1 && d.stride <= largest_known_stride;
    };
    const auto row = std::ranges::find_if(shape, [&](const tw_dimension& x) {
        return is_small(x) && x.stride > 1 && x.extent >= shortest_pixel_row;
    });
    if (shape.size() < 3 || row == shape.end()) return {};
    const auto holds_channels = [&](const tw_dimension& c) {
        return c.stride == 1 && c.extent <= row->stride;
    };
    if (std::ranges::none_of(shape, holds_channels)) return {};
    std::map<int, int> strides;
    for (int d = 1; d < std::ssize(shape); ++d) {
        if (is_small(shape[d])) strides[d] = shape[d].stride;
    }
    return strides;
}

Sizes expected_sizes(const Program& program, const Arguments* arguments) {
    Sizes sizes{{}, true, {}};
    sizes.shapes.resize(program.inputs.size());
    note_inputs(program, arguments, note_outputs(program, arguments, sizes), sizes);
    for (size_t i = 0; i < program.parameters.size(); ++i) {
        const Parameter& parameter = program.parameters[i];
        const Scalar given =
            arguments ? arguments->parameters[i]
                      : parameter.default_value.value_or(Scalar::of_int(parameter.type, 1));
        sizes.values[variable(parameter.name, parameter.type)] =
            constant(parameter.estimate.value_or(given));
        if (!parameter.estimate && sizes_a_reduction(program, parameter.name))
            sizes.reduction_parameters.push_back(i);
    }
    return sizes;
}

Regions expected_regions(const StageGraph& graph, const Sizes& sizes) {
    Rewriter evaluate = substitution(sizes.values);
    const auto to_numbers = [&](int stage, Box& region) {
        apply_bounds(graph[stage], region);
        for (Interval& side : region) side = {evaluate(side.lo), evaluate(side.hi)};
    };
    Regions regions = infer_regions(graph, to_numbers);
    for (auto& [id, region] : regions) {
        if (!graph[id].updates.empty()) region = cover(graph, id, region).storage();
    }
    return regions;
}

std::vector<std::vector<double>> expected_extents(const StageGraph& graph, const Sizes& sizes) {
    Rewriter evaluate = substitution(sizes.values);
    std::vector<std::vector<double>> extents(graph.size());
    for (const auto& [id, region] : expected_regions(graph, sizes)) {
        for (const Interval& side : region) {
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
