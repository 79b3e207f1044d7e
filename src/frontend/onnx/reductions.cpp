// Matrix products, and the operators that reduce along whole axes.
#include <numeric>

#include "frontend/onnx/operators.h"

namespace tilewright::core::nn {
namespace {

Tensor last_two_swapped(Tensor x) {
    std::swap(x.shape.end()[-1], x.shape.end()[-2]);
    std::swap(x.dimensions.end()[-1], x.dimensions.end()[-2]);
    return x;
}

/// Both have at least two dimensions. The result has their sums' type.
Tensor matrix_product(const Use& use, const Tensor& a, const Tensor& b) {
    const int64_t terms = a.shape.back();
    if (terms != b.shape.end()[-2])
        use.refuse("it cannot multiply [{}] by [{}]", fmt::join(a.shape, ", "),
                   fmt::join(b.shape, ", "));
    use.builder.name_axes(a, a.rank() - 1);
    use.builder.name_axes(b, b.rank() - 2);
    Shape shape =
        use.broadcast({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
    shape.insert(shape.end(), {a.shape.end()[-2], b.shape.back()});
    const int rank = static_cast<int>(shape.size());
    const Type wide = sum_type(a.type);
    const auto step = [&](const Formula& so_far, const Formulas& at, const Formulas& term) {
        const auto factor = [&](const Tensor& x, int reduced) {
            Formulas there = at;
            Shape sizes = shape;
            there[reduced] = term[0];
            sizes[reduced] = terms;
            return as(wide, x.broadcast_at(there, sizes));
        };
        return so_far + (factor(a, rank - 1) * factor(b, rank - 2));
    };
    return use.builder.reduce(use.name(), shape, row_major(rank, rank - 1), as(wide, 0),
                              {{"ci", terms}}, step);
}

Tensors matmul(const Use& use) {
    const Tensor& a = use.input(0);
    const Tensor& b = use.input_like_first(1);
    if (a.rank() == 0 || b.rank() == 0) use.refuse("it cannot multiply a scalar");
    Tensor product =
        matrix_product(use, a.rank() > 1 ? a : with_unit_dimensions(a, {1, a.shape[0]}),
                       b.rank() > 1 ? b : with_unit_dimensions(b, {b.shape[0], 1}));
    if (product.type != a.type) {
        product = use.builder.define(
            use.name("/rounded"), product.shape, use.builder.layout_like(product),
            [&](const Formulas& at) { return as(a.type, product.at(at)); });
    }
    Shape shape = product.shape;
    if (a.rank() == 1) shape.erase(shape.end() - 2);
    if (b.rank() == 1) shape.pop_back();
    return {with_unit_dimensions(product, shape)};
}

Tensors gemm(const Use& use) {
    const Tensor& a = use.input(0);
    const Tensor& b = use.input_like_first(1);
    if (a.rank() == 0 || b.rank() != 2)
        use.refuse("its A must not be a scalar, and its B must be a matrix");
    const Tensor rows = a.rank() == 1                   ? with_unit_dimensions(a, {1, a.shape[0]})
                        : use.integer("transA", 0) != 0 ? last_two_swapped(a)
                                                        : a;
    Tensor product =
        matrix_product(use, rows, use.integer("transB", 0) != 0 ? last_two_swapped(b) : b);
    if (a.rank() == 1) product = with_unit_dimensions(product, {product.shape[1]});
    const Shape& shape = product.shape;
    const auto scaled = [&](const Formula& value, const std::string& key) {
        if (use.attribute<double>(key).value_or(1) == 1) return value;
        const Type exact = product.type.is_float() ? product.type : Float(64);
        return as(product.type, as(exact, value) * use.real(key, 1, exact));
    };
    const bool adds = use.has_input(2) && use.attribute<double>("beta") != 0;
    if (adds && use.broadcast(shape, use.input_like_first(2).shape) != shape)
        use.refuse("its C is larger than the product, which is [{}]", fmt::join(shape, ", "));
    return {use.builder.define(
        use.name("/bias"), shape, use.builder.layout_like(product), [&](const Formulas& at) {
            const Formula addend =
                adds ? scaled(as(product.type, use.input(2).broadcast_at(at, shape)), "beta") : 0;
            return as(a.type, scaled(product.at(at), "alpha") + addend);
        })};
}

/// Reductions of one tensor's elements over some of its dimensions, which are left with size 1.
class Along {
public:
    Along(const Use& use, const Tensor& x, std::vector<int> dimensions)
        : layout(use.builder.layout_like(x)), shape(x.shape), use_(use) {
        for (const int d : layout.order) {
            if (std::ranges::count(dimensions, d) == 0) continue;
            dimensions_.push_back(d);
            terms_.emplace_back("r" + layout.names[d].str(), shape[d]);
            count *= std::exchange(shape[d], 1);
        }
    }

    using Element = std::function<Formula(const Formulas&)>;

    Tensor sum(std::string_view part, Type type, const Element& element) const {
        return reduce(part, as(type, 0), [&](const Formula& so_far, const Formulas& at) {
            return so_far + as(type, element(at));
        });
    }

    Tensor reduce(std::string_view part, const Formula& first,
                  const std::function<Formula(const Formula&, const Formulas&)>& next) const {
        const auto step = [&](const Formula& so_far, Formulas at, const Formulas& term) {
            for (size_t i = 0; i < term.size(); ++i) at[dimensions_[i]] = term[i];
            return next(so_far, at);
        };
        return use_.builder.reduce(use_.name(part), shape, layout, first, terms_, step);
    }

    Tensor mean(const std::string& part, Type type, const Element& element) const {
        // Scaled terms keep the sum within an accelerator's small floats.
        const Type wide = sum_type(type);
        const bool scales = type.is_float() && count > 0;
        Tensor sums = sum(part, wide, [&](const Formulas& at) {
            return scales ? as(wide, element(at)) *
                                float_constant(wide, 1.0 / static_cast<double>(count))
                          : element(at);
        });
        if (scales && wide == type) return sums;
        return use_.builder.define(
            use_.name(part + "/mean"), shape, layout, [&](const Formulas& at) {
                return as(type, scales ? sums.at(at) : quotient(sums.at(at), as(wide, count)));
            });
    }

    const Layout layout;
    Shape shape;
    int64_t count = 1;

private:
    const Use& use_;
    std::vector<int> dimensions_;
    Terms terms_;
};

std::vector<int> dimensions_from(int first, int rank) {
    std::vector<int> dimensions(std::max(rank - first, 0));
    std::iota(dimensions.begin(), dimensions.end(), first);
    return dimensions;
}

Tensors reduce_mean(const Use& use) {
    const Tensor& x = use.input(0);
    std::vector<int> axes = use.dimensions(use.integers("axes", 1).value_or(Shape()), x.rank());
    if (axes.empty() && use.integer("noop_with_empty_axes", 0) != 0) return {x};
    if (axes.empty()) axes = dimensions_from(0, x.rank());
    const Tensor mean = Along(use, x, axes).mean("", x.type, std::bind_front(&Tensor::at, &x));
    if (use.integer("keepdims", 1) != 0) return {mean};
    Shape kept;
    for (int d = 0; d < x.rank(); ++d) {
        if (std::ranges::count(axes, d) == 0) kept.push_back(x.shape[d]);
    }
    return {with_unit_dimensions(mean, kept)};
}

Tensors global_average_pool(const Use& use) {
    const Tensor& x = use.float_input();
    use.builder.name_axes(x, 1);
    return {Along(use, x, dimensions_from(2, x.rank()))
                .mean("", x.type, std::bind_front(&Tensor::at, &x))};
}

Tensors softmax(const Use& use) {
    const Tensor& x = use.float_input();
    // Before opset 13 it works on all the axes from `axis` on.
    const bool is_old = use.opset < 13;
    const int axis = use.dimension(use.integer("axis", is_old ? 1 : -1), x.rank());
    const Along along(use, x, is_old ? dimensions_from(axis, x.rank()) : std::vector{axis});
    const Type wide = sum_type(x.type);
    const Tensor largest = along.reduce("/max", float_constant(wide, -INFINITY),
                                        [&](const Formula& so_far, const Formulas& at) {
                                            return call("max", {as(wide, x.at(at)), so_far});
                                        });
    const Tensor powers =
        use.builder.define(use.name("/exp"), x.shape, along.layout, [&](const Formulas& at) {
            return call("exp", {as(wide, x.at(at)) - largest.broadcast_at(at, x.shape)});
        });
    const Tensor total = along.sum("/sum", wide, std::bind_front(&Tensor::at, &powers));
    return {use.builder.define(use.name(), x.shape, along.layout, [&](const Formulas& at) {
        return as(x.type, powers.at(at) / total.broadcast_at(at, x.shape));
    })};
}

/// One of the four vectors of a batch normalisation, in a shape that broadcasts with its input.
Tensor statistic(const Use& use, size_t i) {
    const Tensor& x = use.input(0);
    const Tensor& given = use.input(i);
    Shape shape{x.shape.begin() + 1, x.shape.end()};
    if (use.integer("spatial", 1) != 0 && x.rank() > 2) shape.resize(1);
    if (x.rank() == 1) shape = {1};
    if (given.shape != shape)
        use.refuse("its input {} must have the shape [{}]", i + 1, fmt::join(shape, ", "));
    shape.resize(x.rank() - 1, 1);
    return with_unit_dimensions(given, shape);
}

Tensors batch_normalization(const Use& use) {
    const Tensor& x = use.float_input();
    if (x.rank() == 0) use.refuse("it cannot normalise a scalar");
    use.builder.name_axes(x, 1);
    const Type wide = sum_type(x.type);
    const auto element = [&](const Tensor& of, const Formulas& at) {
        return as(wide, of.broadcast_at(at, x.shape));
    };
    Tensors used{statistic(use, 3), statistic(use, 4)};
    Tensors results{x};
    if (use.opset < 14 ? use.has_output(1) : use.integer("training_mode", 0) != 0) {
        std::vector<int> across =
            dimensions_from(use.integer("spatial", 1) != 0 ? 2 : x.rank(), x.rank());
        across.push_back(0);
        const Along along(use, x, across);
        const Tensor mean = along.mean("/batch", wide, std::bind_front(element, x));
        const Tensor variance = along.mean("/spread", wide, [&](const Formulas& at) {
            const Formula distance = element(x, at) - element(mean, at);
            return distance * distance;
        });
        used = {mean, variance};
        const Formula kept = use.real("momentum", 0.9F, wide);
        for (const size_t i : {0, 1}) {
            const Tensor& old = use.input(3 + i);
            const Tensor batch = with_unit_dimensions(used[i], old.shape);
            results.push_back(use.builder.define(
                use.name("/running"), old.shape, row_major(old.rank()), [&](const Formulas& at) {
                    return as(old.type,
                              (as(wide, old.at(at)) * kept) + (batch.at(at) * (1 - kept)));
                }));
        }
        for (const Tensor& one : used)
            results.push_back(with_unit_dimensions(one, use.input(3).shape));
    }
    results[0] = use.builder.define(
        use.name(), x.shape, use.builder.layout_like(x), [&](const Formulas& at) {
            const Formula spread =
                call("sqrt", {element(used[1], at) + use.real("epsilon", 1e-5F, wide)});
            const Formula scale = element(statistic(use, 1), at) / spread;
            return as(x.type, ((element(x, at) - element(used[0], at)) * scale) +
                                  element(statistic(use, 2), at));
        });
    return results;
}

constexpr Operator reduction_table[] = {
    {"MatMul", "", matmul},
    {"Gemm", "alpha beta broadcast transA transB", gemm},
    {"ReduceMean", "axes keepdims noop_with_empty_axes", reduce_mean},
    {"GlobalAveragePool", "", global_average_pool},
    {"Softmax", "axis", softmax},
    {"BatchNormalization", "epsilon is_test momentum spatial training_mode", batch_normalization},
};

}  // namespace

std::span<const Operator> reduction_operators() {
    return reduction_table;
}

}  // namespace tilewright::core::nn
