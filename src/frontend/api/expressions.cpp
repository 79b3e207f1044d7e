#include "frontend/api/expressions.h"

#include <algorithm>
#include <charconv>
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

/// The expression with the user's names for its Funcs, inputs, Params and RVars.
core::Expr with_labels(const Expr& expr) {
    std::unordered_map<core::Symbol, const detail::Entity*> entities;
    const Operand operand = expr;
    for (const auto& entity : detail::mentioned_entities({&operand, 1})) {
        entities[entity->symbol] = entity.get();
    }
    return core::Rewriter([&](const core::Expr& e, std::vector<core::Expr> args) {
        const int index = static_cast<int>(e->bits);
        if (core::is_shape(e)) {
            return core::input_shape(e->op, core::Symbol(detail::given_name(e->name)), index);
        }
        const auto found = entities.find(e->name);
        if (found == entities.end() || e->op != core::Op::Call) {
            return core::with_args(e, std::move(args));
        }
        if (const auto* domain = dynamic_cast<const detail::DomainState*>(found->second)) {
            return core::variable(domain->axes[index].name, e->type);
        }
        const core::Symbol label(found->second->label());
        if (dynamic_cast<const detail::ParamState*>(found->second)) {
            return core::variable(label, e->type);
        }
        return core::element(e->type, label, index, std::move(args));
    })(detail::Access::state(expr)->expr);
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

Expr part_of(const std::shared_ptr<const Entity>& owner, const core::Expr& expr) {
    if (!expr) return {};
    auto state = std::make_shared<ExprState>();
    state->expr = expr;
    std::unordered_set<core::Symbol> names;
    core::for_each_node(expr, [&](const core::Expr& e) { names.insert(e->name); });
    const auto keep_if_used = [&](const std::shared_ptr<const Owner>& part) {
        if (names.contains(dynamic_cast<const Entity&>(*part).symbol)) state->kept.push_back(part);
    };
    std::ranges::for_each(owner->kept, keep_if_used);
    keep_if_used(owner);
    Expr result;
    Access::state(result) = std::move(state);
    return result;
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

core::Expr as_condition(const Operand& value, std::string_view role, const SourceLocation& where) {
    core::Expr condition = core::stand_alone(unwrap(value, where));
    if (condition->type.is_bool()) return condition;
    core::fail(where, "{} must be a bool, but is {}\n  compare it with something", role,
               condition->type.to_string());
}

void check_uniform(const Operand& value, std::string_view role, const SourceLocation& where) {
    const auto entities = mentioned_entities({&value, 1});
    core::for_each_node(unwrap(value, where).expr, [&](const core::Expr& e) {
        const auto is_param = [&](const auto& entity) {
            return entity->symbol == e->name && dynamic_cast<const ParamState*>(entity.get());
        };
        if (e->op == core::Op::Var ||
            (e->op == core::Op::Call && std::ranges::none_of(entities, is_param))) {
            core::fail(where,
                       "{} depends on a Var or on an element of an array\n"
                       "  it may use only constants, Params and the shapes of buffers",
                       role);
        }
    });
}

core::Expr fold_constants(const core::Expr& expr) {
    return core::Rewriter([](const core::Expr& e, std::vector<core::Expr> args) {
        const bool is_plain = e->op >= core::Op::Cast && e->op <= core::Op::Trunc;
        if (!is_plain || !std::ranges::all_of(args, core::is_const)) {
            return core::with_args(e, std::move(args));
        }
        std::vector<core::Scalar> values;
        values.reserve(args.size());
        for (const core::Expr& arg : args) values.push_back(arg->value());
        return core::constant(core::apply(e->op, e->type, values));
    })(expr);
}

std::string anonymous_name() {
    return fmt::format("{}{}", anonymous_prefix, next_serial());
}

bool is_anonymous(core::Symbol var) {
    return var.str().starts_with(anonymous_prefix) || Var::is_implicit(var.str());
}

std::string_view given_name(core::Symbol symbol) {
    return std::string_view(symbol.str()).substr(0, symbol.str().rfind('$'));
}

}  // namespace detail

Expr::Expr(Type type, const void* value) {
    core::check_element_type(type, {});
    *this = detail::wrap(core::constant(core::Scalar::load(type, value)), {}, {});
}

Type Expr::type(const SourceLocation& where) const {
    return detail::unwrap(*this, where).expr->type;
}

bool Expr::same_as(const Expr& other) const {
    return state_ == other.state_ || (state_ && other.state_ && state_->expr == other.state_->expr);
}

Operand Operand::at(const SourceLocation& where) const {
    Operand result = *this;
    // A symbol's text lives for ever.
    result.place_ = detail::Place(core::Symbol(where.file).str().c_str(), where.line);
    return result;
}

std::ostream& operator<<(std::ostream& out, const Expr& e) {
    if (!e.defined()) return out << "(undefined)";
    return out << core::to_string(with_labels(e));
}

Expr Type::min() const {
    return end_of(*this, false);
}

Expr Type::max() const {
    return end_of(*this, true);
}

Var::Var() : Var("") {}

Var::Var(const std::string& name) : name_(name.empty() ? detail::anonymous_name() : name) {}

Var::operator Expr() const {
    return detail::wrap(core::variable(core::Symbol(name_), Int(32)), {}, {});
}

int Var::implicit_index(const std::string& name) {
    int index = -1;
    const char* end = name.data() + name.size();
    const bool is_implicit =
        name.starts_with('_') && std::from_chars(name.data() + 1, end, index).ptr == end;
    return is_implicit ? std::max(index, -1) : -1;
}

Var Var::outermost() {
    return {core::outermost_loop().str()};
}

std::ostream& operator<<(std::ostream& out, const Var& var) {
    return out << var.name();
}

}  // namespace tilewright
