#include "frontend/api/arrays.h"

#include "frontend/api/expressions.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

core::Estimate to_estimate(const Operand& min, const Operand& extent, const SourceLocation& where) {
    const auto number = [&](const Operand& operand) {
        const auto value = core::as_int(as_i32(operand, "an estimate", where));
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

std::shared_ptr<InputState> new_input(Type type, int rank, const std::string& name,
                                      const SourceLocation& where) {
    core::check_element_type(type, where);
    if (rank < 0 || rank > core::max_rank) {
        core::fail(where, "an input has 0 to {} dimensions, not {}", core::max_rank, rank);
    }
    auto input = std::make_shared<InputState>(name, "in", where);
    input->type = type;
    input->estimates.resize(rank);
    return input;
}

std::shared_ptr<InputState> input_for(const AnyBuffer& buffer, const SourceLocation& where) {
    if (!buffer.defined()) core::fail(where, "an undefined Buffer is used\n  allocate it first");
    BufferState& state = *Access::state(buffer);
    const std::scoped_lock lock(state.input_mutex);
    if (auto input = state.input.lock()) return input;
    auto input = new_input(buffer.type(), buffer.dimensions(), buffer.name(), where);
    input->buffer = Access::untyped(buffer);
    input->is_fixed = true;
    state.input = input;
    return input;
}

void require_definition(const FuncState& func, const SourceLocation& where) {
    if (func.value) return;
    core::fail(where,
               "`{}`, declared at {}, is undefined here\n"
               "  define each stage before it is used: stages cannot form a cycle",
               func.label(), func.where.to_string());
}

Expr read(const std::shared_ptr<const ArrayState>& array, std::span<const Operand> coordinates,
          const SourceLocation& where) {
    // Errors should show the user's name, and the expression needs the unique one.
    const core::Expr call = core::read_array(core::Symbol(array->label()), array->type,
                                             array->rank(), unwrap(coordinates, where), where);
    return wrap(core::named(core::Op::Call, array->type, array->symbol, call->args), coordinates,
                where, array);
}

Expr shape_of(const std::shared_ptr<const ArrayState>& input, core::Op op, int d) {
    return wrap(core::input_shape(op, input->symbol, d), {}, {}, input);
}

Func derived_func(const std::string& name_hint, int rank, const SourceLocation& where,
                  const std::function<Expr(const std::vector<Operand>&)>& value) {
    Func func = Access::func(std::make_shared<FuncState>("", name_hint, where));
    const std::vector<Var> axes(rank);
    func(axes, where) = value({axes.begin(), axes.end()});
    return func;
}

Func reader_of(const std::shared_ptr<const ArrayState>& array, const SourceLocation& where) {
    return derived_func(array->name + "_read", array->rank(), where,
                        [&](const std::vector<Operand>& axes) { return read(array, axes, where); });
}

core::Expr as_i32(const Operand& value, std::string_view role, const SourceLocation& where) {
    const core::Typed typed = unwrap(value, where);
    const auto converted = core::convert_losslessly(Int(32), typed);
    if (!converted || typed.expr->type.is_float()) {
        core::fail(where, "{} must be an integer that fits i32, but is {}", role,
                   core::stand_alone(typed)->type.to_string());
    }
    return *converted;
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
    if (array.estimates[d] == estimate) return;
    array.estimates[d] = estimate;
    ++array.revision;
}

void set_estimates(ArrayState& array, const Region& estimates, const SourceLocation& where) {
    if (std::ssize(estimates) != array.rank()) {
        core::fail(where, "`{}` has {} dimensions, but is given estimates for {}", array.label(),
                   array.rank(), estimates.size());
    }
    for (int d = 0; d < array.rank(); ++d) {
        set_estimate(array, d, estimates[d].min, estimates[d].extent, where);
    }
}

}  // namespace tilewright::detail
