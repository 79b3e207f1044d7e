#include "tilewright/func.h"

#include <algorithm>

#include "frontend/api/arrays.h"
#include "frontend/api/definitions.h"
#include "frontend/api/expressions.h"
#include "ir/walk.h"
#include "support/error.h"

namespace tilewright {
namespace {

using detail::Access;
using detail::FuncState;

const FuncState& defined_state(const Func& func, const SourceLocation& where) {
    detail::require_definition(*Access::state(func), where);
    return *Access::state(func);
}

Expr only_value(const Func& func, const Tuple& values, const SourceLocation& where) {
    if (values.size() == 1) return values[0];
    core::fail(where, "`{}` has {} components\n  ask for all its values", func.name(),
               values.size());
}

/// One update, with an RDom of its own for the user to handle.
class UpdateView {
public:
    UpdateView(const Func& func, int index, const SourceLocation& where)
        : owner_(detail::source_of(Access::state(func), where)),
          update_(Access::state(func)->updates[Access::definition(func.update(index, where)) - 1]),
          domain_(Access::state(func)->exposed_domains[index].lock()) {
        if (domain_) return;
        domain_ = std::make_shared<detail::DomainState>("", "r", update_.where);
        Access::state(func)->exposed_domains[index] = domain_;
        domain_->axes = update_.domain;
        domain_->kept = owner_->kept;
        for (const core::Expr& e : update_.conditions) domain_->conditions.push_back(unbind(e));
    }

    std::vector<Expr> coordinates() const { return expose(update_.coordinates); }
    Tuple values() const { return Tuple(expose(core::components(update_.value))); }
    std::vector<RVar> rvars() const {
        std::vector<RVar> vars(update_.domain.size());
        for (int d = 0; d < std::ssize(vars); ++d) vars[d] = Access::domain(domain_)[d];
        return vars;
    }

private:
    core::Expr unbind(const core::Expr& expr) const {
        return core::Rewriter([&](const core::Expr& e, std::vector<core::Expr> args) {
            const auto& axes = update_.domain;
            const auto axis = std::ranges::find(axes, e->name, &core::ReductionAxis::name);
            if (e->op != core::Op::Var || axis == axes.end())
                return core::with_args(e, std::move(args));
            return core::element(Int(32), domain_->symbol, static_cast<int>(axis - axes.begin()),
                                 {});
        })(expr);
    }

    std::vector<Expr> expose(const std::vector<core::Expr>& parts) const {
        std::vector<Expr> result;
        for (const core::Expr& part : parts) {
            const core::Expr e = unbind(part);
            const Operand reads = detail::part_of(owner_, part);
            result.push_back(detail::wrap(e, {&reads, 1}, {}, e == part ? nullptr : domain_));
        }
        return result;
    }

    std::shared_ptr<const detail::ArrayState> owner_;
    const core::Update& update_;
    std::shared_ptr<detail::DomainState> domain_;
};

}  // namespace

Func::Func(const Where& where) : Func("", where) {}

Func::Func(const std::string& name, const Where& where)
    : Func(std::make_shared<FuncState>(name, "f", where)) {}

Func::Func(const std::vector<Type>& types, int dimensions, const std::string& name,
           const Where& where)
    : Func(name, where) {
    declare(types, dimensions, where);
}

Func::Func(Type type, int dimensions, const std::string& name, const Where& where)
    : Func(std::vector{type}, dimensions, name, where) {}

Func::Func(const Expr& value, const Where& where) : Func(where) {
    at({_}, where) = value;
}

Func::Func(const AnyBuffer& buffer, const Where& where)
    : Func(detail::reader_of(detail::input_for(buffer, where), where)) {}

Func::Func(std::shared_ptr<FuncState> state) {
    Access::state(*this) = std::move(state);
}

void Func::declare(const std::vector<Type>& types, int dimensions, const Where& where) {
    FuncState& state = *Access::state(*this);
    for (const Type type : types) core::check_element_type(type, where);
    detail::check_signature(state, types, dimensions, where);
    if (!types.empty()) state.types = types;
    if (dimensions >= 0) state.rank = dimensions;
}

const std::string& Func::name() const {
    return Access::state(*this)->label();
}

Func& Func::set_name(const std::string& name, const Where& where) {
    FuncState& state = *Access::state(*this);
    if (name.empty()) core::fail(where, "`{}` cannot be given an empty name", state.label());
    state.name = name;
    state.is_named = true;
    ++state.root().revision;
    return *this;
}

bool Func::defined() const {
    return Access::state(*this)->is_defined();
}

bool Func::same_as(const Func& other) const {
    return Access::state(*this) == Access::state(other);
}

Type Func::type(const Where& where) const {
    if (outputs(where) == 1) return types()[0];
    core::fail(where, "`{}` has {} components\n  ask for all its types", name(), outputs());
}

const std::vector<Type>& Func::types(const Where& where) const {
    const FuncState& state = *Access::state(*this);
    return state.types.empty() ? defined_state(*this, where).types : state.types;
}

int Func::outputs(const Where& where) const {
    return static_cast<int>(types(where).size());
}

int Func::dimensions(const Where& where) const {
    const int rank = Access::state(*this)->rank;
    return rank < 0 ? defined_state(*this, where).rank : rank;
}

std::vector<Var> Func::args(const Where& where) const {
    return detail::axes_of(defined_state(*this, where));
}

Expr Func::value(const Where& where) const {
    return only_value(*this, values(where), where);
}

Tuple Func::values(const Where& where) const {
    const auto source = detail::source_of(Access::state(*this), where);
    std::vector<Expr> parts;
    for (const core::Expr& part : core::components(Access::state(*this)->value)) {
        parts.push_back(detail::part_of(source, part));
    }
    return Tuple(std::move(parts));
}

int Func::num_update_definitions() const {
    return static_cast<int>(Access::state(*this)->updates.size());
}

std::vector<Expr> Func::update_args(int index, const Where& where) const {
    return UpdateView(*this, index, where).coordinates();
}

Expr Func::update_value(int index, const Where& where) const {
    return only_value(*this, update_values(index, where), where);
}

Tuple Func::update_values(int index, const Where& where) const {
    return UpdateView(*this, index, where).values();
}

std::vector<RVar> Func::rvars(int index, const Where& where) const {
    return UpdateView(*this, index, where).rvars();
}

FuncRef Func::operator()(const Where& where) const {
    return at({}, where);
}

FuncRef Func::operator()(const std::vector<Expr>& coordinates, const Where& where) const {
    return at({coordinates.begin(), coordinates.end()}, where);
}

FuncRef Func::operator()(const std::vector<Var>& coordinates, const Where& where) const {
    return at({coordinates.begin(), coordinates.end()}, where);
}

FuncRef Func::at(std::vector<Operand> coordinates, const Where& where) const {
    return {Access::state(*this), std::move(coordinates), where};
}

Func& Func::set_estimate(const Var& axis, const Operand& min, const Operand& extent) {
    const SourceLocation where = min.where();
    FuncState& state = *Access::state(*this);
    detail::set_estimate(state, detail::axis_position(state, axis, "an estimate", where), min,
                         extent, where);
    return *this;
}

Func& Func::set_estimates(const Region& estimates, const Where& where) {
    dimensions(where);
    detail::set_estimates(*Access::state(*this), estimates, where);
    return *this;
}

OutputImageParam Func::output_buffer(const Where& where) const {
    const auto& state = Access::state(*this);
    if (state->types.size() > 1) {
        core::fail(where, "`{}` has {} components\n  ask for all its output_buffers", name(),
                   outputs());
    }
    OutputImageParam buffer;
    buffer.state_ = state;
    return buffer;
}

std::vector<OutputImageParam> Func::output_buffers(const Where& where) const {
    std::vector<OutputImageParam> buffers(outputs(where));
    for (int i = 0; i < std::ssize(buffers); ++i) {
        buffers[i].state_ = Access::state(*this);
        buffers[i].component_ = i;
    }
    return buffers;
}

Stage Func::update(int index, const Where& where) const {
    if (index < 0 || index >= num_update_definitions()) {
        core::fail(where, "`{}` has no update {}: it has {}, counted from 0", name(), index,
                   num_update_definitions());
    }
    return Access::stage(Access::state(*this), index + 1);
}

Func::operator Stage() const {
    return Access::stage(Access::state(*this), 0);
}

}  // namespace tilewright
