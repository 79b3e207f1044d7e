#include "tilewright/param.h"

#include "frontend/api/arguments.h"
#include "frontend/api/expressions.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

void set_limit(ParamState& param, core::Expr& limit, const Operand& value) {
    const SourceLocation where = value.where();
    if (value.expr().defined()) {
        check_uniform(value, fmt::format("the range of `{}`", param.label()), where);
        keep(param, {&value, 1});
    }
    limit = value.expr().defined() ? core::convert(param.type, unwrap(value, where).expr, where)
                                   : core::Expr();
    ++param.revision;
}

}  // namespace

AnyParam::AnyParam(Type type, const std::string& name, const SourceLocation& where)
    : state_(std::make_shared<ParamState>(name, "p", where)) {
    core::check_element_type(type, where);
    state_->type = type;
}

ParamState& AnyParam::state() const {
    if (!state_) core::fail({}, "an undefined Param is used\n  give it a type");
    return *state_;
}

const std::string& AnyParam::name() const {
    return state().label();
}

Type AnyParam::type() const {
    return state().type;
}

AnyParam::operator Expr() const {
    return wrap(core::named(core::Op::Call, type(), state().symbol, {}), {}, {}, state_);
}

AnyParam::operator Argument() const {
    state();
    return to_argument(state_);
}

Expr AnyParam::value() const {
    return wrap(core::constant(state().current()), {}, {});
}

void AnyParam::set_value(const Operand& constant) {
    state().value = to_scalar(constant, type(), name(), constant.where());
}

void AnyParam::set_estimate(const Operand& constant) {
    const core::Scalar estimate = to_scalar(constant, type(), name(), constant.where());
    if (state_->estimate == estimate) return;
    state_->estimate = estimate;
    ++state_->revision;
}

void AnyParam::set_range(const Operand& min, const Operand& max) {
    set_min_value(min);
    set_max_value(max);
}

void AnyParam::set_min_value(const Operand& min) {
    set_limit(state(), state().min, min);
}

void AnyParam::set_max_value(const Operand& max) {
    set_limit(state(), state().max, max);
}

Expr AnyParam::min_value() const {
    return part_of(state_, state().min);
}

Expr AnyParam::max_value() const {
    return part_of(state_, state().max);
}

void AnyParam::check_type(Type type) const {
    if (type == state().type) return;
    core::fail_run({}, "the Param `{}` is {}, but is used as {}", name(), state_->type.to_string(),
                   type.to_string());
}

void AnyParam::load(Type type, void* value) const {
    check_type(type);
    state_->current().store(value);
}

void AnyParam::store(Type type, const void* value) {
    check_type(type);
    state_->value = core::Scalar::load(type, value);
}

}  // namespace tilewright::detail
