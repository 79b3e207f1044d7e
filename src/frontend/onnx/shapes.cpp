// The operators that move elements, and compute none.
#include <numeric>

#include "frontend/onnx/operators.h"

namespace tilewright::core::nn {
namespace {

int64_t product_of(std::span<const int64_t> sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

/// The coordinates in `from` of an element of `to`. Dimensions mix only where they must.
Formulas unravel(const Shape& from, const Shape& to, const Formulas& at) {
    Formulas coordinates(from.size(), 0);
    for (size_t i = 0, j = 0; i < from.size();) {
        const size_t first = i;
        int64_t have = from[i++];
        Formula flat = 0;
        for (int64_t met = 1; met != have;) {
            if (met > have) {
                have *= from[i++];
            } else if (const int64_t size = to[j++]; size > 1) {
                flat = (flat * size) + at[j - 1];
                met *= size;
            }
        }
        for (size_t d = first; d < i; ++d) {
            have /= from[d];
            if (from[d] > 1) coordinates[d] = d == first ? flat / have : (flat / have) % from[d];
        }
    }
    return coordinates;
}

Tensors reshaped(const Use& use, const Shape& shape) {
    const Tensor& x = use.input(0);
    if (count_elements(shape, "its result", {}) != product_of(x.shape)) {
        use.refuse("the shapes [{}] and [{}] have different numbers of elements",
                   fmt::join(x.shape, ", "), fmt::join(shape, ", "));
    }
    const auto without_units = [](Shape sizes) { return std::erase(sizes, 1), sizes; };
    if (without_units(shape) == without_units(x.shape)) return {with_unit_dimensions(x, shape)};
    const Layout layout = row_major(static_cast<int>(shape.size()));
    return {use.builder.define(use.name(), shape, layout, [&](const Formulas& at) {
        return product_of(shape) == 0 ? as(x.type, 0) : x.at(unravel(x.shape, shape, at));
    })};
}

Shape required_integers(const Use& use, const std::string& key) {
    const std::optional<Shape> values = use.integers(key, 1);
    if (!values) use.refuse("it has no {}", key);
    return *values;
}

Tensors reshape(const Use& use) {
    const Tensor& x = use.input(0);
    Shape shape = required_integers(use, "shape");
    for (size_t d = 0; d < std::min(shape.size(), x.shape.size()); ++d) {
        if (shape[d] == 0 && use.integer("allowzero", 0) == 0) shape[d] = x.shape[d];
    }
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = product_of(x.shape) / std::max<int64_t>(count_elements(shape, "its result", {}), 1);
    }
    return reshaped(use, shape);
}

Tensors flatten(const Use& use) {
    const Tensor& x = use.input(0);
    const int64_t given = use.integer("axis", 1);
    const int axis = given == x.rank() ? x.rank() : use.dimension(given, x.rank());
    const std::span sizes(x.shape);
    return reshaped(use, {product_of(sizes.first(axis)), product_of(sizes.subspan(axis))});
}

Tensors squeeze(const Use& use) {
    const Tensor& x = use.input(0);
    const std::vector<int> axes =
        use.dimensions(use.integers("axes", 1).value_or(Shape()), x.rank());
    Shape shape;
    for (int d = 0; d < x.rank(); ++d) {
        const bool is_named = std::ranges::count(axes, d) > 0;
        if (is_named && x.shape[d] != 1) use.refuse("axis {} has size {}, not 1", d, x.shape[d]);
        if (axes.empty() ? x.shape[d] != 1 : !is_named) shape.push_back(x.shape[d]);
    }
    return reshaped(use, shape);
}

Tensors unsqueeze(const Use& use) {
    Shape shape = use.input(0).shape;
    const Shape given = required_integers(use, "axes");
    std::vector<int> axes = use.dimensions(given, static_cast<int>(shape.size() + given.size()));
    std::ranges::sort(axes);
    for (const int d : axes) shape.insert(shape.begin() + d, 1);
    return reshaped(use, shape);
}

Tensors transpose(const Use& use) {
    const Tensor& x = use.input(0);
    const auto given = use.attribute<Shape>("perm");
    const std::vector<int> order =
        given ? use.dimensions(*given, x.rank()) : row_major(x.rank()).order;
    if (order.size() != x.shape.size()) use.refuse("`perm` must name each of {} axes", x.rank());
    Tensor view = x;
    for (int d = 0; d < x.rank(); ++d) {
        view.shape[d] = x.shape[order[d]];
        view.dimensions[d] = x.dimensions[order[d]];
    }
    return {view};
}

/// The element of `parts`, which start at `first`, by a search of logarithmic depth.
Formula joined_at(std::span<const Tensor> parts, int axis, int64_t first, Formulas at) {
    if (parts.size() == 1) {
        at[axis] = call("clamp", {at[axis] - first, 0, parts[0].shape[axis] - 1});
        return parts[0].at(at);
    }
    const auto early = parts.first(parts.size() / 2);
    int64_t middle = first;
    for (const Tensor& part : early) middle += part.shape[axis];
    return call("select", {at[axis] < middle, joined_at(early, axis, first, at),
                           joined_at(parts.subspan(early.size()), axis, middle, at)});
}

Tensors concat(const Use& use) {
    const Tensor& first = use.input(0);
    const int axis = use.dimension(use.integer("axis", 1), first.rank());
    Shape shape = first.shape;
    shape[axis] = 0;
    Tensors parts;
    for (size_t i = 0; i < use.inputs.size(); ++i) {
        const Tensor& part = use.input_like_first(i);
        Shape expected = first.shape;
        if (part.rank() == first.rank()) expected[axis] = part.shape[axis];
        if (part.shape != expected) {
            use.refuse("it cannot join [{}] and [{}] along axis {}", fmt::join(first.shape, ", "),
                       fmt::join(part.shape, ", "), axis);
        }
        shape[axis] += part.shape[axis];
        if (part.shape[axis] > 0) parts.push_back(part);
    }
    if (parts.size() < 2) return {parts.empty() ? first : parts[0]};
    return {use.builder.define(use.name(), shape, use.builder.layout_like(first),
                               [&](const Formulas& at) { return joined_at(parts, axis, 0, at); })};
}

Boundary pad_mode(const Use& use) {
    const std::map<std::string, Boundary> modes = {{"constant", Boundary::constant_exterior},
                                                   {"edge", Boundary::repeat_edge},
                                                   {"reflect", Boundary::mirror_interior},
                                                   {"wrap", Boundary::repeat_image}};
    const std::string mode = use.attribute<std::string>("mode").value_or("constant");
    if (!modes.contains(mode))
        use.refuse("the mode {:?} is not constant, edge, reflect or wrap", mode);
    return modes.at(mode);
}

Tensors pad(const Use& use) {
    const Tensor& x = use.input(0);
    const Shape pads = required_integers(use, "pads");
    Shape every(x.rank());
    std::iota(every.begin(), every.end(), 0);
    const std::vector<int> axes = use.dimensions(use.integers("axes", 3).value_or(every), x.rank());
    if (pads.size() != 2 * axes.size())
        use.refuse("it has {} pads for {} axes", pads.size(), axes.size());
    Shape shape = x.shape;
    Shape before(x.rank());
    Shape after(x.rank());
    for (size_t i = 0; i < axes.size(); ++i) {
        before[axes[i]] = std::clamp<int64_t>(pads[i], INT32_MIN, INT32_MAX);
        after[axes[i]] = std::clamp<int64_t>(pads[axes.size() + i], INT32_MIN, INT32_MAX);
        shape[axes[i]] += before[axes[i]] + after[axes[i]];
    }
    if (use.has_input(2) && product_of(use.input(2).shape) != 1)
        use.refuse("its value must be one number");
    const Formula outside = use.has_input(2)
                                ? use.input_like_first(2).at(Formulas(use.input(2).rank(), 0))
                                : use.real("value", 0, x.type);
    return {
        use.builder.define(use.name(), shape, use.builder.layout_like(x), [&](const Formulas& at) {
            return padded_at(x, pad_mode(use), before, after, outside, at);
        })};
}

Tensors identity(const Use& use) {
    return {use.input(0)};
}

template <typename T>
Buffer<> buffer_of(const std::vector<T>& values, bool is_list) {
    Buffer<T> buffer(is_list ? std::vector{static_cast<int>(values.size())} : std::vector<int>());
    std::ranges::copy(values, buffer.data());
    return buffer;
}

Tensors constant_tensor(const Use& use) {
    if (use.operation.attributes.size() != 1) use.refuse("it must have just one value");
    const Attribute& value = use.operation.attributes.begin()->second;
    Buffer<> elements;
    if (const auto* tensor = std::get_if<Buffer<>>(&value)) elements = *tensor;
    if (const auto* one = std::get_if<int64_t>(&value))
        elements = buffer_of<int64_t>({*one}, false);
    if (const auto* one = std::get_if<double>(&value))
        elements = buffer_of<float>({static_cast<float>(*one)}, false);
    if (const auto* list = std::get_if<Shape>(&value)) elements = buffer_of(*list, true);
    if (const auto* list = std::get_if<std::vector<float>>(&value))
        elements = buffer_of(*list, true);
    if (!elements.defined()) use.refuse("its value is not numbers");
    return {use.builder.add_constant(Symbol(use.name()), elements)};
}

Tensors shape_list(const Use& use) {
    const Shape& shape = use.input(0).shape;
    const auto rank = std::ssize(shape);
    const auto place = [&](int64_t axis) {
        return shape.begin() + std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const auto first = place(use.integer("start", 0));
    const Shape part(first, std::max(first, place(use.integer("end", rank))));
    return {use.builder.add_constant(Symbol(use.name()), buffer_of(part, true))};
}

constexpr Operator shape_table[] = {
    {"Reshape", "allowzero", reshape},
    {"Flatten", "axis", flatten},
    {"Squeeze", "axes", squeeze},
    {"Unsqueeze", "axes", unsqueeze},
    {"Transpose", "perm", transpose},
    {"Concat", "axis", concat},
    {"Pad", "mode pads value", pad},
    {"Shape", "start end", shape_list},
    {"Identity", "", identity},
    {"Constant",
     "value sparse_value value_int value_ints value_float value_floats value_string value_strings",
     constant_tensor},
};

}  // namespace

Formula padded_at(const Tensor& x, Boundary boundary, const Shape& before, const Shape& after,
                  const Formula& outside, const Formulas& at) {
    std::vector<Expr> coordinates;
    std::vector<std::optional<Span>> spans(x.rank());
    for (int d = 0; d < x.rank(); ++d) {
        coordinates.push_back(stand_alone(at[d] - before[d]));
        // Negative pads crop first.
        const int64_t first = std::max<int64_t>(-before[d], 0);
        const int64_t extent = x.shape[d] - first + std::min<int64_t>(after[d], 0);
        if (extent <= 0) return outside;
        if (before[d] > 0 || after[d] > 0)
            spans[d] = {int_constant(Int(32), first), int_constant(Int(32), extent)};
    }
    const auto read = [&](const std::vector<Expr>& inside) {
        return x.at({inside.begin(), inside.end()}).expr;
    };
    return read_with_boundary(boundary, read, coordinates, spans, outside.expr);
}

std::span<const Operator> shape_operators() {
    return shape_table;
}

}  // namespace tilewright::core::nn
