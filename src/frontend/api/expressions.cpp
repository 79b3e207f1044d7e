#include "frontend/api/expressions.h"

#include "support/error.h"

namespace tilewright {
namespace {

constexpr std::string_view anonymous_prefix = "v$";

}  // namespace

namespace detail {

core::Typed unwrap(const Operand& operand, const SourceLocation& where) {
    if (!operand.expr().defined()) {
        core::fail(where, "an undefined Expr is used\n  assign it a value first");
    }
    return {Access::state(operand.expr())->expr, operand.is_literal()};
}

std::vector<core::Typed> unwrap(std::span<const Operand> operands, const SourceLocation& where) {
    std::vector<core::Typed> typed;
    for (const Operand& operand : operands) typed.push_back(unwrap(operand, where));
    return typed;
}

Expr wrap(core::Expr expr, std::span<const Operand> operands, const SourceLocation& where,
          std::shared_ptr<const Entity> entity) {
    if (expr->depth > core::max_definition_depth) {
        core::fail(where, "an expression is nested more than {} deep\n  split it into stages",
                   core::max_definition_depth);
    }
    auto state = std::make_shared<ExprState>();
    state->expr = std::move(expr);
    for (const Operand& operand : operands) {
        const auto& part = Access::state(operand.expr());
        if (!part->kept.empty()) state->kept.push_back(part);
    }
    if (entity) state->kept.push_back(std::move(entity));
    Expr result;
    Access::state(result) = std::move(state);
    return result;
}

bool is_anonymous(core::Symbol var) {
    return var.str().starts_with(anonymous_prefix);
}

}  // namespace detail

Expr::Expr(Type type, const void* value) {
    core::check_element_type(type, {});
    *this = detail::wrap(core::constant(core::Scalar::load(type, value)), {}, {});
}

Type Expr::type(const SourceLocation& where) const {
    return detail::unwrap(*this, where).expr->type;
}

Var::Var() : Var("") {}

Var::Var(const std::string& name)
    : name_(name.empty() ? fmt::format("{}{}", anonymous_prefix, detail::next_serial()) : name) {}

Var::operator Expr() const {
    return detail::wrap(core::variable(core::Symbol(name_), Int(32)), {}, {});
}

}  // namespace tilewright
