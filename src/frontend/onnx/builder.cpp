#include "frontend/onnx/builder.h"

#include <numeric>
#include <set>

#include "ir/walk.h"
#include "program/rewrite.h"
#include "program/validate.h"
#include "reference/interpreter.h"
#include "support/error.h"

namespace tilewright::core::nn {
namespace {

/// A tensor that decides a shape has a few numbers for each dimension.
constexpr int most_evaluated_elements = 4 * max_rank;

Formulas axes_of(const Layout& layout) {
    Formulas axes;
    for (const Symbol name : layout.names) axes.emplace_back(variable(name, Int(32)));
    return axes;
}

Tensor view_of(const Array& array, const Shape& shape, const Layout& layout) {
    Tensor tensor{array.type, shape, array.name, array.rank()};
    tensor.dimensions.resize(shape.size());
    for (int d = 0; d < array.rank(); ++d) tensor.dimensions[layout.order[d]] = d;
    return tensor;
}

void fix_extents(Array& array, const Shape& shape) {
    for (int d = 0; d < array.rank(); ++d) {
        const int extent = static_cast<int>(shape[shape.size() - 1 - d]);
        if (extent > 0) array.estimates[d] = {0, extent};
        for (const auto& [field, value] : {std::pair(Op::InputMin, 0), {Op::InputExtent, extent}})
            array.constraints.push_back({field, d, int_constant(Int(32), value), array.where});
    }
}

Array declare(Symbol name, Type type, const Layout& layout, const SourceLocation& where) {
    Array array{name, type, {}, std::vector<std::optional<Estimate>>(layout.order.size()), where};
    for (const int d : layout.order) array.axes.push_back(layout.names[d]);
    return array;
}

}  // namespace

Formula Tensor::at(const Formulas& coordinates) const {
    if (constant) return constant;
    std::vector<Typed> own(array_rank, Formula(0));
    for (int d = 0; d < rank(); ++d) {
        if (dimensions[d]) own[*dimensions[d]] = coordinates[d];
    }
    return read_array(array, type, array_rank, own, {});
}

Formula Tensor::broadcast_at(const Formulas& coordinates, const Shape& larger) const {
    Formulas own;
    for (int d = 0; d < rank(); ++d) {
        const size_t there = larger.size() - rank() + d;
        own.push_back(shape[d] == larger[there] ? coordinates[there] : Formula(0));
    }
    return at(own);
}

Layout row_major(int rank, int channel) {
    channel = std::min(channel, rank - 1);
    Layout layout;
    for (int d = 0, others = 0; d < rank; ++d) {
        layout.order.insert(layout.order.begin(), d);
        const int after = rank - 2 - others;
        layout.names.emplace_back(d == channel    ? "c"
                                  : others++ == 0 ? "n"
                                  : after < 3     ? std::string(1, "whd"[after])
                                                  : fmt::format("d{}", after - 1));
    }
    return layout;
}

Layout channels_last(int rank) {
    Layout layout = row_major(rank);
    if (rank > 2) std::rotate(layout.order.begin(), layout.order.end() - 2, layout.order.end() - 1);
    return layout;
}

ProgramBuilder::ProgramBuilder(const Graph& graph) : where_(graph.where) {
    for (const GraphInput& input : graph.inputs) names_.reserve(input.name);
    for (const Symbol output : graph.outputs) names_.reserve(output);
}

Array& ProgramBuilder::array_of(Symbol name) {
    const auto [is_input, place] = places_.at(name);
    return is_input ? model_.program.inputs[place] : model_.program.stages[place];
}

Tensor ProgramBuilder::add_input(Symbol name, Type type, const Shape& shape,
                                 const Buffer<>& elements) {
    count_elements(shape, fmt::format("input `{}`", name), where_);
    const Layout layout = row_major(static_cast<int>(shape.size()));
    places_[name] = {true, model_.program.inputs.size()};
    Array& input = model_.program.inputs.emplace_back(declare(name, type, layout, where_));
    fix_extents(input, shape);
    if (elements.defined()) known_[name] = elements;
    return view_of(input, shape, layout);
}

Tensor ProgramBuilder::add_constant(Symbol name, const Buffer<>& elements) {
    const Type type = elements.type();
    if (elements.dimensions() == 0)
        return {type, {}, {}, 0, {}, constant(Scalar::load(type, elements.raw_buffer()->host))};
    const Symbol own = fresh(name.str());
    Tensor tensor = add_input(own, type, shape_of(elements), elements);
    array_of(own).is_constant = true;
    model_.weights[own] = elements;
    return tensor;
}

Tensor ProgramBuilder::add_stage(Symbol name, const Shape& shape, const Layout& layout,
                                 const std::function<Formula(const Formulas&)>& value) {
    count_elements(shape, fmt::format("`{}`", name), where_);
    const Expr defined = stand_alone(value(axes_of(layout)));
    places_[name] = {false, model_.program.stages.size()};
    model_.program.stages.push_back({declare(name, defined->type, layout, where_), defined});
    return view_of(model_.program.stages.back(), shape, layout);
}

Tensor ProgramBuilder::define(std::string_view hint, const Shape& shape, const Layout& layout,
                              const std::function<Formula(const Formulas&)>& value) {
    return add_stage(fresh(hint), shape, layout, value);
}

Tensor ProgramBuilder::reduce(
    std::string_view hint, const Shape& shape, const Layout& layout, const Formula& first,
    const Terms& terms,
    const std::function<Formula(const Formula&, const Formulas&, const Formulas&)>& next) {
    const Tensor result = define(hint, shape, layout, [&](const Formulas&) { return first; });
    const Formulas axes = axes_of(layout);
    Update update{result.at(axes).expr->args, {}};
    Formulas term;
    for (const auto& [name, extent] : terms) {
        term.push_back(extent == 1 ? Formula(0) : variable(Symbol(name), Int(32)));
        if (extent != 1)
            update.domain.push_back(
                {Symbol(name), int_constant(Int(32), 0), int_constant(Int(32), extent)});
    }
    update.value = stand_alone(next(result.at(axes), axes, term));
    update.where = where_;
    model_.program.stages[places_.at(result.array).second].updates.push_back(std::move(update));
    return result;
}

void ProgramBuilder::add_output(Symbol name, const Tensor& tensor) {
    const Layout layout{layout_like(tensor).names, row_major(tensor.rank()).order};
    // An input that is also an output is one array to ONNX, and two here.
    add_stage(places_.contains(name) ? fresh(name.str() + "_output") : name, tensor.shape, layout,
              std::bind_front(&Tensor::at, &tensor));
    Stage& output = model_.program.stages.back();
    output.is_output = true;
    fix_extents(output, tensor.shape);
}

Layout ProgramBuilder::layout_like(const Tensor& tensor) {
    Layout layout = row_major(tensor.rank());
    if (tensor.rank() == 0 || std::ranges::count(tensor.dimensions, std::optional<int>()) > 0)
        return layout;
    for (int d = 0; d < tensor.rank(); ++d)
        layout.names[d] = array_of(tensor.array).axes[*tensor.dimensions[d]];
    std::ranges::sort(layout.order, {}, [&](int d) { return tensor.dimensions[d]; });
    return layout;
}

void ProgramBuilder::name_axes(const Tensor& tensor, int channel) {
    if (tensor.constant || !places_.at(tensor.array).first || tensor.rank() != tensor.array_rank ||
        std::ranges::count(tensor.dimensions, std::optional<int>()) > 0)
        return;
    const Layout layout = row_major(tensor.rank(), channel);
    for (int d = 0; d < tensor.rank(); ++d)
        array_of(tensor.array).axes[*tensor.dimensions[d]] = layout.names[d];
}

std::variant<Shape, Symbol> ProgramBuilder::evaluate(const Tensor& tensor) {
    const int64_t count = count_elements(tensor.shape, "a list of sizes", where_);
    if (count > most_evaluated_elements)
        fail(where_, "{} numbers are too many for sizes or axes", count);
    const Layout layout = row_major(tensor.rank());
    Program part;
    part.stages.push_back({declare(fresh("sizes"), Int(64), layout, where_),
                           as(Int(64), tensor.at(axes_of(layout))).expr, true});
    Arguments arguments;
    std::set<Symbol> seen;
    for (size_t i = 0; i < part.stages.size(); ++i) {
        std::vector<Expr> values{part.stages[i].value};
        for (const Update& update : part.stages[i].updates) values.push_back(update.value);
        for (const Expr& read : find_all(tuple(values), Op::Call)) {
            if (!seen.insert(read->name).second) continue;
            const auto [is_input, place] = places_.at(read->name);
            if (is_input && !known_.contains(read->name)) return read->name;
            if (is_input) {
                part.inputs.push_back(model_.program.inputs[place]);
                arguments.inputs.push_back(known_.at(read->name).raw_buffer());
            } else {
                part.stages.push_back(model_.program.stages[place]);
            }
        }
    }
    Buffer<int64_t> result(std::vector<int>(tensor.shape.rbegin(), tensor.shape.rend()));
    arguments.outputs.push_back(result.raw_buffer());
    interpret(rewrite_algorithm(validate(std::move(part)), {}), arguments);
    return Shape(result.data(), result.data() + count);
}

ImportedModel ProgramBuilder::finish() && {
    model_.program = validate(std::move(model_.program));
    return std::move(model_);
}

}  // namespace tilewright::core::nn
