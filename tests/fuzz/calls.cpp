#include "fuzz/calls.h"

#include <fmt/format.h>

namespace tilewright::core::fuzz {
namespace {

constexpr int64_t most_input_elements = 100000;
constexpr int64_t most_output_elements = 12000;

std::optional<int64_t> constrained(const Array& array, Op field, int d) {
    for (const ShapeConstraint& constraint : array.constraints) {
        if (constraint.field == field && constraint.dimension == d && constraint.value)
            return as_int(constraint.value);
    }
    return std::nullopt;
}

Shape with_constraints(const Array& array, Shape shape) {
    for (int d = 0; d < array.rank(); ++d) {
        shape[d].min = constrained(array, Op::InputMin, d).value_or(shape[d].min);
        shape[d].extent = constrained(array, Op::InputExtent, d).value_or(shape[d].extent);
        shape[d].min = std::min(shape[d].min, INT32_MAX - shape[d].extent);
    }
    return shape;
}

Shape shape_near(const Shape& output, int rank, Random& random) {
    Shape shape;
    const bool is_same = random.percent(40);
    for (int d = 0; d < rank; ++d) {
        Estimate side{0, random.between(1, 9)};
        if (d < std::ssize(output) && output[d].min > -50000 && output[d].min < 50000)
            side = output[d];
        if (!is_same) {
            side.min += random.between(-4, 4);
            side.extent = std::max(side.extent + random.between(-6, 6), 1);
        }
        if (random.percent(1)) side.extent = 0;
        shape.push_back(side);
    }
    return shape;
}

bool is_empty(const Shape& shape) {
    return std::ranges::count(shape, 0, &Estimate::extent) != 0;
}

int64_t end_of(const Estimate& side) {
    return int64_t{side.min} + side.extent;
}

bool covers(const Shape& shape, const Shape& part) {
    return is_empty(part) ||
           std::ranges::equal(shape, part, [](const Estimate& a, const Estimate& b) {
               return a.min <= b.min && end_of(a) >= end_of(b);
           });
}

}  // namespace

std::vector<Port> ports_of(const Program& program) {
    std::vector<Port> ports;
    ports.reserve(program.inputs.size());
    for (const Array& input : program.inputs) ports.push_back({&input, input.type, true});
    for (const Stage* output : program.outputs()) {
        for (const Type type : output->types()) ports.push_back({output, type, false});
    }
    return ports;
}

std::vector<Scalar> parameter_values(const Program& program, Random& random) {
    std::vector<Scalar> values;
    for (const Parameter& parameter : program.parameters) {
        // An i32 is an offset, a stride or a split factor.
        const bool is_small = parameter.type == Int(32) && random.between(0, 299) != 0;
        values.push_back(parameter.default_value.value_or(
            is_small ? Scalar::of_int(Int(32), random.between(-2, 7))
                     : random.scalar(parameter.type, 40)));
    }
    return values;
}

std::vector<Shape> first_shapes(const Program& program, const Call& call, Random& random) {
    std::vector<Shape> shapes;
    shapes.reserve(program.inputs.size());
    for (const Array& input : program.inputs) {
        shapes.push_back(with_constraints(input, shape_near(call.output, input.rank(), random)));
    }
    for (const Stage* output : program.outputs()) {
        const bool is_last =
            output == &program.stages.back() && output->rank() == std::ssize(call.output);
        Shape shape = is_last ? call.output : shape_near(call.output, output->rank(), random);
        for (const auto& [d, bound] : output->bounds) {
            const std::optional<int64_t> first = as_int(bound.first);
            const std::optional<int64_t> last = as_int(bound.last);
            if (first && last)
                shape[d] = {static_cast<int>(*first), static_cast<int>(*last - *first + 1)};
        }
        shapes.insert(shapes.end(), output->types().size(), with_constraints(*output, shape));
    }
    return shapes;
}

Growth grow(const std::vector<Port>& ports, const std::vector<std::vector<tw_dimension>>& needed,
            std::vector<Shape>& shapes) {
    Growth growth = Growth::none;
    for (size_t i = 0; i < ports.size(); ++i) {
        Shape shape;
        for (const tw_dimension& side : needed.at(i)) shape.push_back({side.min, side.extent});
        if (covers(shapes[i], shape)) continue;
        int64_t elements = 1;
        for (const Estimate& side : shape) {
            elements *= side.extent;
            const bool fits =
                elements <= (ports[i].is_input ? most_input_elements : most_output_elements);
            if (!fits || side.extent < 0 || end_of(side) > INT32_MAX) return Growth::too_large;
        }
        shape = with_constraints(*ports[i].array, shape);
        if (shape != shapes[i]) growth = Growth::grown;
        shapes[i] = std::move(shape);
    }
    return growth;
}

Buffers::Buffers(const Trial& trial, const Call& call, const std::vector<Shape>& shapes,
                 std::vector<Scalar> parameters, const Buffers* inputs_from)
    : arguments{{}, std::move(parameters)}, program_(trial.source.program) {
    using enum Layout;
    if (inputs_from) arguments.inputs = inputs_from->arguments.inputs;
    const std::vector<Port> ports = ports_of(program_);
    for (size_t i = arguments.inputs.size(); i < ports.size(); ++i) {
        const Port& port = ports[i];
        Random random(trial.layout_seed + i);
        Layout layout = random.pick(
            {dense, dense, dense, stepped, stepped, sparse, flipped, transposed, broadcast});
        if (trial.layout_seed == 0 || (layout == broadcast && !port.is_input)) layout = dense;
        const std::optional<int64_t> stride = constrained(*port.array, Op::InputStride, 0);
        GuardedBuffer& buffer =
            (port.is_input ? inputs_ : outputs)
                .emplace_back(port.type, shapes[i], stride ? stepped : layout,
                              stride.value_or(random.between(2, 4)), call.seed + i);
        (port.is_input ? arguments.inputs : arguments.outputs).push_back(&buffer.raw());
        if (port.is_input && port.type.is_float() && trial.has_exact_inputs)
            buffer.fill_exactly(call.seed + i);
        if (port.array->is_constant) buffer.set_edition(call.seed);
        if (port.is_input) buffer.make_read_only();
    }
}

std::string Buffers::to_string() const {
    std::string text;
    const std::vector<Port> ports = ports_of(program_);
    for (size_t i = 0; i < ports.size(); ++i) {
        const GuardedBuffer& buffer = ports[i].is_input ? inputs_[i] : outputs[i - inputs_.size()];
        text += fmt::format("# {}: {}\n", ports[i].array->name, buffer.to_string());
    }
    for (size_t i = 0; i < arguments.parameters.size(); ++i) {
        text += fmt::format("# {} = {}\n", program_.parameters[i].name,
                            arguments.parameters[i].to_string());
    }
    return text;
}

}  // namespace tilewright::core::fuzz
