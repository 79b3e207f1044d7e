#include "tilewright/param.h"

#include "frontend/api/expressions.h"

namespace tilewright::detail {

AnyParam::AnyParam(Type type, const std::string& name, const SourceLocation& where)
    : state_(std::make_shared<ParamState>(name, "p", where)) {
    core::check_element_type(type, where);
    state_->type = type;
}

const std::string& AnyParam::name() const {
    return state_->label();
}

Type AnyParam::type() const {
    return state_->type;
}

AnyParam::operator Expr() const {
    return wrap(core::named(core::Op::Call, type(), state_->symbol, {}), {}, {}, state_);
}

void AnyParam::load(void* value) const {
    state_->current().store(value);
}

void AnyParam::store(const void* value) {
    state_->value = core::Scalar::load(type(), value);
}

void AnyParam::store_estimate(const void* value) {
    const core::Scalar estimate = core::Scalar::load(type(), value);
    if (state_->estimate == estimate) return;
    state_->estimate = estimate;
    ++state_->revision;
}

}  // namespace tilewright::detail
