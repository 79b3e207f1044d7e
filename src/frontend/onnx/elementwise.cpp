#include "frontend/onnx/operators.h"

namespace tilewright::core::nn {
namespace {

Tensors map_elements(const Use& use, const Tensor& x,
                     const std::function<Formula(const Formula&)>& map) {
    return {use.builder.define(use.name(), x.shape, use.builder.layout_like(x),
                               [&](const Formulas& at) { return map(x.at(at)); })};
}

/// Before opset 7, the second operand lines up with the first from `axis` on.
Tensor second_operand(const Use& use) {
    const Tensor& b = use.input_like_first(1);
    const auto axis = use.attribute<int64_t>("axis");
    if (!axis || use.integer("broadcast", 0) == 0) return b;
    const int rank = use.input(0).rank();
    Shape shape = b.shape;
    shape.resize(std::max(rank - use.dimension(*axis, rank), b.rank()), 1);
    return with_unit_dimensions(b, shape);
}

template <Formula (*combine)(const Formula&, const Formula&)>
Tensors binary(const Use& use) {
    const Tensor& a = use.input(0);
    const Tensor b = second_operand(use);
    const Shape shape = use.broadcast(a.shape, b.shape);
    const int rank = static_cast<int>(shape.size());
    const Layout layout = a.shape == shape   ? use.builder.layout_like(a)
                          : b.shape == shape ? use.builder.layout_like(b)
                                             : row_major(rank);
    const auto channel = std::ranges::find(layout.names, Symbol("c")) - layout.names.begin();
    for (const Tensor& operand : {a, b}) {
        const int own = static_cast<int>(channel) - (rank - operand.rank());
        if (operand.shape != shape && own >= 0) use.builder.name_axes(operand, own);
    }
    return {use.builder.define(use.name(), shape, layout, [&](const Formulas& at) {
        return combine(a.broadcast_at(at, shape), b.broadcast_at(at, shape));
    })};
}

// `min` and `max` keep a NaN that is their second operand.

Tensors relu(const Use& use) {
    return map_elements(use, use.input(0),
                        [](const Formula& x) { return call("max", {as(x.type(), 0), x}); });
}

Tensors clip(const Use& use) {
    const Type type = use.input(0).type;
    return map_elements(use, use.input(0), [&](Formula x) {
        for (const auto& [key, i, function] : {std::tuple("min", 1, "max"), {"max", 2, "min"}}) {
            if (use.has_input(i)) {
                const Tensor& limit = use.input_like_first(i);
                if (limit.shape != Shape(limit.rank(), 1))
                    use.refuse("its {} must be one number", key);
                x = call(function, {limit.at(Formulas(limit.rank(), 0)), x});
            } else if (use.attribute<double>(key)) {
                x = call(function, {use.real(key, 0, type), x});
            }
        }
        return x;
    });
}

Tensors leaky_relu(const Use& use) {
    return map_elements(use, use.float_input(), [&](const Formula& x) {
        return call("select", {x < 0, x * use.real("alpha", 0.01F, x.type()), x});
    });
}

/// In f32, for a smaller float.
Tensors map_widened(const Use& use, const std::function<Formula(const Formula&)>& map) {
    return map_elements(use, use.float_input(), [&](const Formula& x) {
        return as(x.type(), map(as(sum_type(x.type()), x)));
    });
}

Tensors elu(const Use& use) {
    return map_widened(use, [&](const Formula& x) {
        return call("select", {x < 0, (call("exp", {x}) - 1) * use.real("alpha", 1, x.type()), x});
    });
}

Tensors sigmoid(const Use& use) {
    return map_widened(use, [](const Formula& x) { return 1 / (call("exp", {0 - x}) + 1); });
}

Tensors hyperbolic_tangent(const Use& use) {
    return map_widened(use, [](const Formula& x) { return call("tanh", {x}); });
}

constexpr Operator elementwise_table[] = {
    {"Add", "axis broadcast", binary<operator+ >},
    {"Sub", "axis broadcast", binary<operator- >},
    {"Mul", "axis broadcast", binary<operator*>},
    {"Div", "axis broadcast", binary<quotient>},
    {"Relu", "", relu},
    {"LeakyRelu", "alpha", leaky_relu},
    {"Elu", "alpha", elu},
    {"Clip", "min max", clip},
    {"Sigmoid", "", sigmoid},
    {"Tanh", "", hyperbolic_tangent},
};

}  // namespace

std::span<const Operator> elementwise_operators() {
    return elementwise_table;
}

}  // namespace tilewright::core::nn
