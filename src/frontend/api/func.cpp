#include "tilewright/func.h"

#include <algorithm>

#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "ir/walk.h"
#include "support/error.h"

namespace tilewright {
namespace {

using detail::Access;
using detail::FuncState;

std::vector<core::Symbol> axes_of(const FuncState& func, std::span<const Operand> coordinates,
                                  const SourceLocation& where) {
    if (coordinates.size() > core::max_rank) {
        core::fail(where, "`{}` has {} dimensions, and the limit is {}", func.label(),
                   coordinates.size(), core::max_rank);
    }
    std::vector<core::Symbol> axes;
    for (const core::Typed& coordinate : detail::unwrap(coordinates, where)) {
        if (coordinate.expr->op != core::Op::Var) {
            core::fail(where,
                       "coordinate {} in the definition of `{}` is not a Var\n"
                       "  define it at every coordinate, and use select for special cases",
                       axes.size(), func.label());
        }
        if (std::ranges::count(axes, coordinate.expr->name) != 0) {
            core::fail(where, "`{}` has the axis `{}` twice\n  give each axis its own Var",
                       func.label(), coordinate.expr->name);
        }
        axes.push_back(coordinate.expr->name);
    }
    return axes;
}

const FuncState& defined_state(const Func& func, const SourceLocation& where) {
    detail::require_definition(*Access::state(func), where);
    return *Access::state(func);
}

}  // namespace

FuncRef::FuncRef(std::shared_ptr<FuncState> state, std::vector<Operand> coordinates,
                 SourceLocation where)
    : state_(std::move(state)), coordinates_(std::move(coordinates)), where_(std::move(where)) {}

void FuncRef::operator=(const Operand& value) const {
    FuncState& func = *state_;
    if (func.value) {
        core::fail(where_,
                   "`{}` is already defined, at {}\n"
                   "  update definitions are not supported: define a new Func that reads this one",
                   func.label(), func.where.to_string());
    }
    std::vector<core::Symbol> axes = axes_of(func, coordinates_, where_);
    const core::Expr expr = core::stand_alone(detail::unwrap(value, where_));
    for (const core::Expr& var : core::find_all(expr, core::Op::Var)) {
        if (std::ranges::count(axes, var->name) != 0) continue;
        core::fail(where_,
                   "`{}` uses the Var `{}`, which is not one of its axes\n"
                   "  add it to the left-hand side of the definition",
                   func.label(), var->name);
    }
    func.kept.push_back(Access::state(value.expr()));
    func.estimates.resize(axes.size());
    func.axes = std::move(axes);
    func.value = expr;
    func.type = expr->type;
    func.where = where_;
    func.serial = detail::next_serial();
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): this defines a Func, and copies nothing.
void FuncRef::operator=(const FuncRef& value) const {
    *this = Operand(value);
}

FuncRef::operator Expr() const {
    detail::require_definition(*state_, where_);
    return detail::read(state_, coordinates_, where_);
}

Func::Func(const SourceLocation& where) : Func("", where) {}

Func::Func(const std::string& name, const SourceLocation& where)
    : Func(std::make_shared<FuncState>(name, "f", where)) {}

Func::Func(const AnyBuffer& buffer, const SourceLocation& where)
    : Func(detail::reader_of(detail::input_for(buffer, where), where)) {}

Func::Func(const std::shared_ptr<FuncState>& state) : Runnable(state, state->cache) {}

const std::string& Func::name() const {
    return Access::state(*this)->label();
}

bool Func::defined() const {
    return static_cast<bool>(Access::state(*this)->value);
}

bool Func::same_as(const Func& other) const {
    return Access::state(*this) == Access::state(other);
}

Type Func::type(const SourceLocation& where) const {
    return defined_state(*this, where).type;
}

int Func::dimensions(const SourceLocation& where) const {
    return defined_state(*this, where).rank();
}

std::vector<Var> Func::args(const SourceLocation& where) const {
    std::vector<Var> vars;
    for (const core::Symbol axis : defined_state(*this, where).axes) vars.emplace_back(axis.str());
    return vars;
}

FuncRef Func::operator()(const SourceLocation& where) const {
    return at({}, where);
}

FuncRef Func::operator()(const std::vector<Expr>& coordinates, const SourceLocation& where) const {
    return at({coordinates.begin(), coordinates.end()}, where);
}

FuncRef Func::operator()(const std::vector<Var>& coordinates, const SourceLocation& where) const {
    return at({coordinates.begin(), coordinates.end()}, where);
}

FuncRef Func::at(std::vector<Operand> coordinates, const SourceLocation& where) const {
    return {Access::state(*this), std::move(coordinates), where};
}

Func& Func::set_estimate(const Var& axis, const Operand& min, const Operand& extent) {
    const SourceLocation where = min.where();
    detail::FuncState& state = *Access::state(*this);
    detail::set_estimate(state, detail::axis_position(state, axis, "an estimate", where), min,
                         extent, where);
    return *this;
}

Func& Func::set_estimates(const Region& estimates, const SourceLocation& where) {
    detail::require_definition(*Access::state(*this), where);
    detail::set_estimates(*Access::state(*this), estimates, where);
    return *this;
}

}  // namespace tilewright
