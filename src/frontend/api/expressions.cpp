#include "frontend/api/expressions.h"

#include <limits>
#include <ostream>

#include "ir/walk.h"
#include "support/error.h"

namespace tilewright {
namespace {

constexpr std::string_view anonymous_prefix = "v$";

Expr end_of(Type type, bool is_upper) {
    core::check_element_type(type, {});
    if (type.is_float()) {
        constexpr double infinity = std::numeric_limits<double>::infinity();
        return detail::wrap(core::float_constant(type, is_upper ? infinity : -infinity), {}, {});
    }
    const core::Range range = core::range_of(type);
    return detail::wrap(core::int_constant(type, is_upper ? range.hi : range.lo), {}, {});
}

/// The expression with the user's names for its Funcs, inputs and Params.
core::Expr with_labels(const detail::ExprState& state) {
    std::unordered_map<core::Symbol, const detail::Entity*> entities;
    for (const auto* entity : detail::reachable_entities(state)) entities[entity->symbol] = entity;
    return core::Rewriter([&](const core::Expr& e, std::vector<core::Expr> args) {
        const auto found = entities.find(e->name);
        if (found == entities.end() || e->op == core::Op::Var) {
            return core::with_args(e, std::move(args));
        }
        const core::Symbol label(found->second->label());
        if (dynamic_cast<const detail::ParamState*>(found->second)) {
            return core::variable(label, e->type);
        }
        if (e->op == core::Op::Call) return core::named(e->op, e->type, label, std::move(args));
        return core::input_shape(e->op, label, static_cast<int>(e->bits));
    })(state.expr);
}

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

std::ostream& operator<<(std::ostream& out, const Expr& e) {
    if (!e.defined()) return out << "(undefined)";
    return out << core::to_string(with_labels(*detail::Access::state(e)));
}

Expr Type::min() const {
    return end_of(*this, false);
}

Expr Type::max() const {
    return end_of(*this, true);
}

Var::Var() : Var("") {}

Var::Var(const std::string& name)
    : name_(name.empty() ? fmt::format("{}{}", anonymous_prefix, detail::next_serial()) : name) {}

Var::operator Expr() const {
    return detail::wrap(core::variable(core::Symbol(name_), Int(32)), {}, {});
}

}  // namespace tilewright
