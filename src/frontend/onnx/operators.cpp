#include "frontend/onnx/operators.h"

namespace tilewright::core::nn {

const Tensor& Use::input(size_t i) const {
    if (!has_input(i)) refuse("its input {} is missing", i + 1);
    return *inputs[i];
}

const Tensor& Use::input_like_first(size_t i) const {
    if (input(i).type != input(0).type) {
        refuse("its inputs are {} and {}, but must have one type", input(0).type.to_string(),
               input(i).type.to_string());
    }
    return input(i);
}

const Tensor& Use::float_input() const {
    if (!input(0).type.is_float()) refuse("it takes floats, not {}", input(0).type.to_string());
    return input(0);
}

std::optional<Shape> Use::integers(const std::string& key, size_t i) const {
    if (!has_input(i)) return attribute<Shape>(key);
    if (input(i).type.is_float()) refuse("its {} must be integers", key);
    const std::variant<Shape, Symbol> values = builder.evaluate(input(i));
    if (const auto* unknown = std::get_if<Symbol>(&values)) {
        refuse("the input `{0}` decides its {1}, and so must be known\n  pass -i {0}=FILE",
               *unknown, key);
    }
    return std::get<Shape>(values);
}

int Use::dimension(int64_t axis, int rank) const {
    if (axis < -rank || axis >= rank) refuse("it names axis {} of {} dimensions", axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> Use::dimensions(const Shape& axes, int rank) const {
    std::vector<int> found;
    for (const int64_t axis : axes) {
        if (std::ranges::count(found, dimension(axis, rank)) > 0)
            refuse("it names axis {} twice", axis);
        found.push_back(dimension(axis, rank));
    }
    return found;
}

Shape Use::broadcast(const Shape& a, const Shape& b) const {
    if (a.size() < b.size()) return broadcast(b, a);
    Shape shape = a;
    for (size_t d = 0; d < b.size(); ++d) {
        int64_t& size = shape[a.size() - b.size() + d];
        if (size != b[d] && size != 1 && b[d] != 1)
            refuse("the shapes [{}] and [{}] do not broadcast", fmt::join(a, ", "),
                   fmt::join(b, ", "));
        if (size == 1) size = b[d];
    }
    return shape;
}

Tensor with_unit_dimensions(const Tensor& tensor, const Shape& shape) {
    Tensor view = tensor;
    view.shape = shape;
    view.dimensions.clear();
    int next = 0;
    for (const int64_t size : shape) {
        while (size != 1 && tensor.shape[next] == 1) ++next;
        const bool is_kept = next < tensor.rank() && tensor.shape[next] == size;
        view.dimensions.push_back(is_kept ? tensor.dimensions[next++] : std::nullopt);
    }
    return view;
}

}  // namespace tilewright::core::nn
