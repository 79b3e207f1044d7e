#include "frontend/api/arrays.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/api/expressions.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

core::Estimate to_estimate(const Operand& min, const Operand& extent, const SourceLocation& where) {
    const auto number = [&](const Operand& operand) {
        const auto value = core::as_int(fold_constants(as_i32(operand, "an estimate", where)));
        if (!value) core::fail(where, "an estimate must be a constant");
        return static_cast<int>(*value);
    };
    const core::Estimate estimate = {number(min), number(extent)};
    if (estimate.extent < 0) {
        core::fail(where, "an estimate has the negative extent {}", estimate.extent);
    }
    return estimate;
}

}  // namespace

AnyArray::AnyArray(const ImageParam& input, SourceLocation place)
    : array(Access::state(input)), where(std::move(place)) {
    if (!array) core::fail(where, "an undefined ImageParam is used\n  give it a type and a rank");
}

AnyArray::AnyArray(const AnyBuffer& buffer, SourceLocation place)
    : array(input_for(buffer, place)), where(std::move(place)) {}

AnyArray::AnyArray(const Func& stage, SourceLocation place)
    : array(Access::state(stage)), where(std::move(place)) {}

std::shared_ptr<InputState> new_input(Type type, int rank, const std::string& name,
                                      const std::string& hint, const SourceLocation& where) {
    core::check_element_type(type, where);
    if (rank < 0 || rank > core::max_rank) {
        core::fail(where, "an input has 0 to {} dimensions, not {}", core::max_rank, rank);
    }
    auto input = std::make_shared<InputState>(name, hint, where);
    input->types = {type};
    input->rank = rank;
    for (int d = 0; d < rank; ++d) input->axes.emplace_back(Var::implicit(d).name());
    return input;
}

std::shared_ptr<InputState> input_for(const AnyBuffer& buffer, const SourceLocation& where) {
    if (!buffer.defined()) core::fail(where, "an undefined Buffer is used\n  allocate it first");
    BufferState& state = *Access::state(buffer);
    const std::scoped_lock lock(state.input_mutex);
    auto input = state.input.lock();
    if (input && input->rank == buffer.dimensions()) return input;
    input = new_input(buffer.type(), buffer.dimensions(), buffer.name(), "buffer", where);
    input->set_buffer(Access::untyped(buffer));
    input->is_fixed = true;
    state.input = input;
    return input;
}

std::string describe_types(const std::vector<Type>& types) {
    std::vector<std::string> names;
    names.reserve(types.size());
    for (const Type type : types) names.push_back(type.to_string());
    return types.size() == 1 ? names[0] : fmt::format("{{{}}}", fmt::join(names, ", "));
}

void require_definition(const ArrayState& array, const SourceLocation& where) {
    const auto* func = dynamic_cast<const FuncState*>(&array);
    if (!func || func->is_defined()) return;
    core::fail(where,
               "`{}`, declared at {}, is undefined here\n"
               "  define each stage before it is used: stages cannot form a cycle",
               func->label(), func->where.to_string());
}

std::vector<Operand> expand_placeholder(std::span<const Operand> coordinates, int count,
                                        const SourceLocation& where) {
    std::vector<Operand> expanded;
    bool has_placeholder = false;
    for (const Operand& coordinate : coordinates) {
        const core::Expr e = unwrap(coordinate, where).expr;
        if (e->op != core::Op::Var || !Var::is_placeholder(e->name.str())) {
            expanded.push_back(coordinate);
            continue;
        }
        if (std::exchange(has_placeholder, true)) {
            core::fail(where, "the placeholder `_` is used twice in one list of coordinates");
        }
        for (int i = 0; i < count; ++i) expanded.emplace_back(Var::implicit(i));
    }
    return expanded;
}

std::shared_ptr<const ArrayState> source_of(const std::shared_ptr<const ArrayState>& array,
                                            const SourceLocation& where) {
    require_definition(*array, where);
    for (const ArrayState* step = array.get(); step->origin; step = step->origin) {
        if (dynamic_cast<const FuncState&>(*step).value) continue;
        core::fail(where,
                   "`{}` holds partial results of rfactor, and can only be scheduled\n"
                   "  read `{}` instead",
                   array->label(), array->root().label());
    }
    return {array, &array->root()};
}

Expr read(const std::shared_ptr<const ArrayState>& array, std::span<const Operand> coordinates,
          const SourceLocation& where, int component) {
    const auto source = source_of(array, where);
    const int implicit = source->rank + 1 - static_cast<int>(coordinates.size());
    const std::vector<Operand> at = expand_placeholder(coordinates, implicit, where);
    const Type type = source->types[component];
    // Errors should show the user's name, and the expression needs the unique one.
    const core::Expr call = core::read_array(core::Symbol(source->label()), type, source->rank,
                                             unwrap(at, where), where);
    return wrap(core::element(type, source->symbol, component, call->args), at, where, source);
}

Expr shape_of(const std::shared_ptr<const ArrayState>& array, core::Op op, int d) {
    // An output's shape may be used by what the output itself keeps alive.
    const bool is_input = dynamic_cast<const InputState*>(array.get()) != nullptr;
    return wrap(core::input_shape(op, array->symbol, d), {}, {}, is_input ? array : nullptr);
}

Region region_of(const std::shared_ptr<const ArrayState>& array) {
    Region region;
    for (int d = 0; d < array->rank; ++d) {
        region.emplace_back(shape_of(array, core::Op::InputMin, d),
                            shape_of(array, core::Op::InputExtent, d));
    }
    return region;
}

std::vector<Var> axes_of(const ArrayState& array) {
    std::vector<Var> vars;
    vars.reserve(array.axes.size());
    for (const core::Symbol axis : array.axes) vars.emplace_back(axis.str());
    return vars;
}

Func reader_of(const std::shared_ptr<const InputState>& input, const SourceLocation& where) {
    Func func = Access::func(std::make_shared<FuncState>("", input->name + "_read", where));
    const Operand all = _;
    func.at({all}, where) = read(input, {&all, 1}, where);
    return func;
}

int axis_position(const FuncState& func, const Var& axis, const char* role,
                  const SourceLocation& where) {
    require_definition(func, where);
    const auto found = std::ranges::find(func.axes, core::Symbol(axis.name()));
    if (found == func.axes.end()) {
        core::fail(where, "`{}` is not an axis of `{}`\n  {} is for a Var of the definition",
                   axis.name(), func.label(), role);
    }
    return static_cast<int>(found - func.axes.begin());
}

void set_estimate(ArrayState& array, int d, const Operand& min, const Operand& extent,
                  const SourceLocation& where) {
    const core::Estimate estimate = to_estimate(min, extent, where);
    if (array.estimates.contains(d) && array.estimates[d] == estimate) return;
    array.estimates[d] = estimate;
    ++array.revision;
}

void set_estimates(ArrayState& array, const Region& estimates, const SourceLocation& where) {
    if (array.rank >= 0 && std::ssize(estimates) != array.rank) {
        core::fail(where, "`{}` has {} dimensions, but is given estimates for {}", array.label(),
                   array.rank, estimates.size());
    }
    for (int d = 0; d < std::ssize(estimates); ++d) {
        set_estimate(array, d, estimates[d].min, estimates[d].extent, where);
    }
}

}  // namespace tilewright::detail
