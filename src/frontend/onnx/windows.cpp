// Convolutions and pools.
#include "frontend/onnx/operators.h"
#include "ir/scalar.h"

namespace tilewright::core::nn {
namespace {

/// The dimensions of the batch and of the channels come before those that a window slides along.
constexpr int first_spatial = 2;

/// How a window slides along one dimension.
struct Slide {
    int64_t size = 1;
    int64_t taps = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    int64_t before = 0;
    int64_t after = 0;
    int64_t outputs = 1;

    int64_t span() const { return ((taps - 1) * dilation) + 1; }
};

Shape window_attribute(const Use& use, const std::string& key, const Shape& usual, int64_t least) {
    const Shape values = use.attribute<Shape>(key).value_or(usual);
    const auto is_bad = [&](int64_t value) { return value < least || value > INT32_MAX; };
    if (values.size() != usual.size() || std::ranges::any_of(values, is_bad))
        use.refuse("`{}` must be {} numbers, each at least {}", key, usual.size(), least);
    return values;
}

void count_outputs(const Use& use, Slide& slide) {
    const std::string mode = use.attribute<std::string>("auto_pad").value_or("NOTSET");
    if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
        slide.outputs = (slide.size + slide.stride - 1) / slide.stride;
        const int64_t both =
            std::max<int64_t>(((slide.outputs - 1) * slide.stride) + slide.span() - slide.size, 0);
        slide.before = mode == "SAME_UPPER" ? both / 2 : both - (both / 2);
        slide.after = both - slide.before;
        return;
    }
    if (mode != "NOTSET" && mode != "VALID")
        use.refuse("`auto_pad` is {:?}, not NOTSET, SAME_UPPER, SAME_LOWER or VALID", mode);
    if (mode == "VALID") slide.before = slide.after = 0;
    const int64_t padded = slide.before + slide.size + slide.after;
    const bool rounds_up = use.integer("ceil_mode", 0) != 0 && mode == "NOTSET";
    slide.outputs =
        floor_div(padded - slide.span() + (rounds_up ? slide.stride - 1 : 0), slide.stride) + 1;
    if (rounds_up && (slide.outputs - 1) * slide.stride >= slide.before + slide.size)
        --slide.outputs;
    if (slide.outputs < 1)
        use.refuse("its window spans {}, but the padded input has only {}", slide.span(), padded);
}

class Window {
public:
    /// `taps` are zeros where only `kernel_shape` gives them.
    Window(const Use& use, const Shape& taps)
        : layout(channels_last(use.input(0).rank())), use_(use), x_(use.input(0)) {
        const size_t rank = taps.size();
        const Shape kernel = window_attribute(use, "kernel_shape", taps, 1);
        if (taps[0] != 0 && kernel != taps) use.refuse("`kernel_shape` is not that of its weights");
        const Shape strides = window_attribute(use, "strides", Shape(rank, 1), 1);
        const Shape dilations = window_attribute(use, "dilations", Shape(rank, 1), 1);
        const Shape pads = window_attribute(use, "pads", Shape(2 * rank), 0);
        for (size_t i = 0; i < rank; ++i) {
            slides.push_back({x_.shape[first_spatial + i], kernel[i], strides[i], dilations[i],
                              pads[i], pads[rank + i]});
            count_outputs(use, slides.back());
        }
        use.builder.name_axes(x_, 1);
    }

    Shape result(int64_t channels) const {
        Shape shape{x_.shape[0], channels};
        for (const Slide& slide : slides) shape.push_back(slide.outputs);
        return shape;
    }

    /// The last dimension comes first.
    Terms terms() const {
        Terms all;
        for (int d = x_.rank() - 1; d >= first_spatial; --d)
            all.emplace_back("k" + layout.names[d].str(), slides[d - first_spatial].taps);
        return all;
    }

    /// The input, with `outside` wherever a window goes past it.
    Tensor padded(const Formula& outside) const {
        Shape shape = x_.shape;
        Shape before(x_.rank());
        Shape after(x_.rank());
        for (int d = first_spatial; d < x_.rank(); ++d) {
            const Slide& slide = slides[d - first_spatial];
            before[d] = slide.before;
            shape[d] = std::max(((slide.outputs - 1) * slide.stride) + slide.span(),
                                before[d] + slide.size);
            after[d] = shape[d] - before[d] - slide.size;
        }
        if (shape == x_.shape) return x_;
        return use_.builder.define(use_.name("/padded"), shape, layout, [&](const Formulas& at) {
            return padded_at(x_, Boundary::constant_exterior, before, after, outside, at);
        });
    }

    /// In the padded input. `term` ends with the variables of `terms`.
    Formulas tap_at(Formulas at, const Formulas& term) const {
        for (size_t i = 0; i < slides.size(); ++i) {
            at[first_spatial + i] = (at[first_spatial + i] * slides[i].stride) +
                                    (term[term.size() - 1 - i] * slides[i].dilation);
        }
        return at;
    }

    const Layout layout;
    std::vector<Slide> slides;

private:
    const Use& use_;
    const Tensor& x_;
};

const Tensor& spatial_input(const Use& use) {
    const Tensor& x = use.input(0);
    if (x.rank() <= first_spatial)
        use.refuse("its input has {} dimensions, and needs at least 3", x.rank());
    return x;
}

Tensors convolution(const Use& use) {
    const Tensor& x = spatial_input(use);
    const Tensor& w = use.input_like_first(1);
    const int64_t groups = use.integer("group", 1);
    if (w.rank() != x.rank() || groups < 1 || groups > INT32_MAX ||
        std::ranges::count(w.shape, 0) > 0 || w.shape[0] % groups != 0 ||
        w.shape[1] * groups != x.shape[1]) {
        use.refuse("weights of [{}] in {} groups do not suit an input of [{}]",
                   fmt::join(w.shape, ", "), groups, fmt::join(x.shape, ", "));
    }
    const Window window(use, {w.shape.begin() + first_spatial, w.shape.end()});
    // Where each filter has one channel, the filters are what lies side by side.
    use.builder.name_axes(w, groups > 1 && w.shape[1] == 1 ? 0 : 1);
    const Shape shape = window.result(w.shape[0]);
    const Tensor source = window.padded(as(x.type, 0));
    const Type wide = sum_type(x.type);
    Terms terms = window.terms();
    terms.insert(terms.begin(), {"ci", w.shape[1]});
    const auto step = [&](const Formula& so_far, const Formulas& at, const Formulas& term) {
        Formulas there = window.tap_at(at, term);
        there[1] = groups == 1 ? term[0] : ((at[1] / (w.shape[0] / groups)) * w.shape[1]) + term[0];
        Formulas tap{at[1], term[0]};
        tap.insert(tap.end(), term.rbegin(), term.rend() - 1);
        return so_far + (as(wide, source.at(there)) * as(wide, w.at(tap)));
    };
    const Tensor sums =
        use.builder.reduce(use.name(), shape, window.layout, as(wide, 0), terms, step);
    if (!use.has_input(2) && wide == x.type) return {sums};
    if (use.has_input(2) && use.input_like_first(2).shape != Shape{w.shape[0]})
        use.refuse("its bias must have the shape [{}]", w.shape[0]);
    return {use.builder.define(use.name("/bias"), shape, window.layout, [&](const Formulas& at) {
        return as(x.type,
                  sums.at(at) + (use.has_input(2) ? as(wide, use.input(2).at({at[1]})) : 0));
    })};
}

/// Where in the flattened input each maximum first occurs.
Tensor places_of(const Use& use, const Window& window, const Tensor& source,
                 const Tensor& largest) {
    const Shape& shape = use.input(0).shape;
    const bool is_reversed = use.integer("storage_order", 0) != 0;
    const auto step = [&](const Formula& so_far, const Formulas& at, const Formulas& term) {
        const Formulas there = window.tap_at(at, term);
        Formula is_first = infix("&&", so_far < 0, infix("==", source.at(there), largest.at(at)));
        Formula place = (at[0] * shape[1]) + at[1];
        for (size_t k = 0; k < window.slides.size(); ++k) {
            const size_t i = is_reversed ? window.slides.size() - 1 - k : k;
            const Slide& slide = window.slides[i];
            const Formula inside = there[first_spatial + i] - slide.before;
            is_first = infix("&&", is_first, infix("&&", -1 < inside, inside < slide.size));
            place = (place * slide.size) + inside;
        }
        return call("select", {is_first, as(Int(64), place), so_far});
    };
    return use.builder.reduce(use.name("/indices"), largest.shape, window.layout, as(Int(64), -1),
                              window.terms(), step);
}

Tensors max_pool(const Use& use) {
    const Tensor& x = spatial_input(use);
    const Window window(use, Shape(x.rank() - first_spatial));
    const Formula lowest = x.type.is_float() ? float_constant(x.type, -INFINITY)
                                             : int_constant(x.type, range_of(x.type).lo);
    const Tensor source = window.padded(lowest);
    const auto step = [&](const Formula& so_far, const Formulas& at, const Formulas& term) {
        return call("max", {source.at(window.tap_at(at, term)), so_far});
    };
    const Tensor largest = use.builder.reduce(use.name(), window.result(x.shape[1]), window.layout,
                                              lowest, window.terms(), step);
    if (!use.has_output(1)) return {largest};
    return {largest, places_of(use, window, source, largest)};
}

/// How many taps of the window at `position` count towards an average.
Formula taps_counted(const Slide& slide, const Formula& position, bool counts_pads) {
    const int64_t first = counts_pads ? 0 : slide.before;
    const int64_t last = slide.before + slide.size + (counts_pads ? slide.after : 0) - 1;
    if (first == 0 && ((slide.outputs - 1) * slide.stride) + slide.span() - 1 <= last)
        return slide.taps;
    const Formula start = position * slide.stride;
    const Formula skipped = call("max", {(first + slide.dilation - 1 - start) / slide.dilation, 0});
    return call("min", {(last - start) / slide.dilation, slide.taps - 1}) - skipped + 1;
}

Tensors average_pool(const Use& use) {
    const Type type = use.float_input().type;
    const Tensor& x = spatial_input(use);
    const Window window(use, Shape(x.rank() - first_spatial));
    const Tensor source = window.padded(as(type, 0));
    const Shape shape = window.result(x.shape[1]);
    const Type wide = sum_type(type);
    const auto step = [&](const Formula& so_far, const Formulas& at, const Formulas& term) {
        return so_far + as(wide, source.at(window.tap_at(at, term)));
    };
    const Tensor sums =
        use.builder.reduce(use.name(), shape, window.layout, as(wide, 0), window.terms(), step);
    return {use.builder.define(use.name("/mean"), shape, window.layout, [&](const Formulas& at) {
        Formula count = 1;
        for (size_t i = 0; i < window.slides.size(); ++i) {
            count = taps_counted(window.slides[i], at[first_spatial + i],
                                 use.integer("count_include_pad", 0) != 0) *
                    count;
        }
        return as(type, sums.at(at) / as(wide, count));
    })};
}

constexpr Operator window_table[] = {
    {"Conv", "auto_pad dilations group kernel_shape pads strides", convolution},
    {"MaxPool", "auto_pad ceil_mode dilations kernel_shape pads storage_order strides", max_pool},
    {"AveragePool", "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides",
     average_pool},
};

}  // namespace

std::span<const Operator> window_operators() {
    return window_table;
}

}  // namespace tilewright::core::nn
