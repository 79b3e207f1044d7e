#include "frontend/api/definitions.h"

#include <algorithm>

#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "ir/walk.h"
#include "support/error.h"
#include "tilewright/operators.h"

namespace tilewright {
namespace detail {
namespace {

using core::Op;
using core::Symbol;
using Operands = std::vector<Operand>;

Operands joined(Operands first, const Operands& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// One more than the highest implicit Var that occurs.
int count_implicit(const Operands& operands, const SourceLocation& where) {
    int count = 0;
    for (const core::Typed& operand : unwrap(operands, where)) {
        for (const core::Expr& var : core::find_all(operand.expr, Op::Var)) {
            count = std::max(count, Var::implicit_index(var->name.str()) + 1);
        }
    }
    return std::min(count, core::max_rank + 1);
}

void keep_reads(FuncState& func, std::span<const Operand> operands) {
    const size_t first_new = func.kept.size();
    keep(func, operands);
    for (size_t i = first_new; i < func.kept.size(); ++i) {
        if (const auto* read = dynamic_cast<const FuncState*>(func.kept[i].get()))
            read->is_read = true;
    }
}

std::vector<Symbol> pure_axes(const FuncState& func, const Operands& coordinates,
                              const SourceLocation& where) {
    std::vector<Symbol> axes;
    for (const core::Typed& coordinate : unwrap(coordinates, where)) {
        if (coordinate.expr->op != Op::Var) {
            core::fail(where,
                       "coordinate {} in the definition of `{}` is not a Var\n"
                       "  define it at every coordinate first, and then update it",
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

/// A bare number takes the type that was declared.
core::Expr first_value(const FuncState& func, size_t component, const core::Typed& value) {
    const bool adapts = value.is_literal && component < func.types.size();
    const auto adapted =
        adapts ? core::convert_losslessly(func.types[component], value) : std::nullopt;
    return adapted.value_or(core::stand_alone(value));
}

void define_pure(FuncState& func, const Operands& coordinates, const Operands& values,
                 const SourceLocation& where) {
    std::vector<Symbol> axes = pure_axes(func, coordinates, where);
    if (const auto domains = domains_in(values); !domains.empty()) {
        core::fail(where,
                   "the first definition of `{}` uses the RDom `{}`\n"
                   "  use it in an update, as with +=, or in a reduction such as sum",
                   func.label(), domains[0]->label());
    }
    std::vector<core::Expr> parts;
    for (const core::Typed& value : unwrap(values, where)) {
        parts.push_back(first_value(func, parts.size(), value));
    }
    const core::Expr value = core::tuple(std::move(parts));
    for (const core::Expr& var : core::find_all(value, Op::Var)) {
        if (std::ranges::count(axes, var->name) != 0) continue;
        core::fail(where,
                   "`{}` uses the Var `{}`, which is not one of its axes\n"
                   "  add {} to the left-hand side of the definition",
                   func.label(), var->name, Var::is_implicit(var->name.str()) ? "`_`" : "it");
    }
    define(func, std::move(axes), value, values, where);
}

/// The definition that `f(coordinates) += values` implies.
void define_start(FuncState& func, const std::string& sign, const Operands& coordinates,
                  const Operands& values, const SourceLocation& where) {
    std::vector<Symbol> axes;
    for (const auto& [e, is_literal] : unwrap(coordinates, where)) {
        const bool is_axis = e->op == Op::Var && std::ranges::count(axes, e->name) == 0;
        axes.push_back(is_axis ? e->name : Symbol(anonymous_name()));
    }
    std::vector<core::Expr> parts;
    for (const core::Typed& value : unwrap(values, where)) {
        const core::Expr start = core::compound_start(sign, value);
        const bool is_declared = parts.size() < func.types.size();
        parts.push_back(is_declared ? core::convert(func.types[parts.size()], start, where)
                                    : start);
    }
    define(func, std::move(axes), core::tuple(std::move(parts)), {}, where);
}

void check_pure_vars(const FuncState& func, const core::Update& update) {
    const auto is_axis = [&](const core::Expr& e, int d) {
        return e->op == Op::Var && e->name == func.axes[d];
    };
    const auto check = [&](const core::Expr& e) {
        const bool is_own_read = e->op == Op::Call && e->name == func.symbol;
        bool is_known = e->op != Op::Var ||
                        std::ranges::count(update.domain, e->name, &core::ReductionAxis::name);
        for (int d = 0; d < func.rank; ++d) {
            if (!is_axis(update.coordinates[d], d)) continue;
            is_known = is_known || is_axis(e, d);
            if (!is_own_read || is_axis(e[d], d)) continue;
            core::fail(update.where,
                       "an update of `{0}` over the Var `{1}` reads `{0}` at another `{1}`\n"
                       "  use an RDom for that dimension, which gives the steps an order",
                       func.label(), func.axes[d]);
        }
        if (is_known) return;
        core::fail(update.where,
                   "an update of `{}` uses the Var `{}`, which is not alone in its own place on "
                   "the left\n  write it where the first definition has it, or use an RDom",
                   func.label(), e->name);
    };
    core::ExprSet seen;
    for (const core::Expr& e : update.expressions()) core::for_each_node(e, seen, check);
}

void take_domain(const FuncState& func, const Operands& operands, core::Update& update) {
    const auto domains = domains_in(operands);
    if (domains.empty()) return;
    if (domains.size() > 1) {
        core::fail(update.where,
                   "an update of `{}` uses two RDoms, declared at {} and {}\n"
                   "  give one RDom the dimensions of both",
                   func.label(), domains[0]->where.to_string(), domains[1]->where.to_string());
    }
    const DomainState& domain = *domains[0];
    update.domain = domain.axes;
    update.conditions = domain.conditions;
    update.value = bind_domain(update.value, domain);
    for (core::Expr& e : update.coordinates) e = bind_domain(e, domain);
    for (core::Expr& e : update.conditions) e = bind_domain(e, domain);
}

void add_update(FuncState& func, const Operands& coordinates,
                const std::vector<core::Typed>& values, const Operands& operands,
                const SourceLocation& where) {
    if (func.is_read) {
        core::fail(where,
                   "`{}` is updated after another Func has read it\n"
                   "  give a Func all its updates before another is defined from it",
                   func.label());
    }
    const Symbol label(func.label());
    core::Update update = {.coordinates = core::update_coordinates(
                               label, func.rank, unwrap(coordinates, where), where),
                           .value = core::update_value(label, func.types, values, where),
                           .where = where};
    take_domain(func, operands, update);
    check_pure_vars(func, update);
    keep_reads(func, operands);
    func.updates.push_back(std::move(update));
    func.serial = next_serial();
    ++func.revision;
}

}  // namespace

void check_signature(const FuncState& func, const std::vector<Type>& types, int rank,
                     const SourceLocation& where) {
    if (!func.types.empty() && !types.empty() && func.types != types) {
        core::fail(where, "`{}` must have the type {}, but is given {}\n  cast its value",
                   func.label(), describe_types(func.types), describe_types(types));
    }
    if (func.rank >= 0 && rank >= 0 && func.rank != rank) {
        core::fail(where, "`{}` must have {} dimensions, but is given {}", func.label(), func.rank,
                   rank);
    }
    if (rank > core::max_rank) {
        core::fail(where, "`{}` has {} dimensions, and the limit is {}", func.label(), rank,
                   core::max_rank);
    }
}

std::vector<std::shared_ptr<const DomainState>> domains_in(std::span<const Operand> operands) {
    std::vector<std::shared_ptr<const DomainState>> domains;
    for (const auto& entity : mentioned_entities(operands)) {
        if (auto domain = std::dynamic_pointer_cast<const DomainState>(entity)) {
            domains.push_back(std::move(domain));
        }
    }
    return domains;
}

core::Expr bind_domain(const core::Expr& expr, const DomainState& domain) {
    const auto rule = [&](const core::Expr& e, std::vector<core::Expr> args) {
        const bool is_rvar = e->op == Op::Call && e->name == domain.symbol;
        return is_rvar ? core::variable(domain.axes[e->bits].name, Int(32))
                       : core::with_args(e, std::move(args));
    };
    return core::Rewriter(rule, core::name_bit(domain.symbol))(expr);
}

void define(FuncState& func, std::vector<Symbol> axes, const core::Expr& value,
            std::span<const Operand> operands, const SourceLocation& where) {
    std::vector<Type> types;
    for (const core::Expr& part : core::components(value)) types.push_back(part->type);
    const int rank = static_cast<int>(axes.size());
    check_signature(func, types, rank, where);
    keep_reads(func, operands);
    func.types = std::move(types);
    func.rank = rank;
    func.axes = std::move(axes);
    func.value = value;
    func.where = where;
    func.serial = next_serial();
}

}  // namespace detail

FuncRef::FuncRef(std::shared_ptr<detail::FuncState> state, std::vector<Operand> coordinates,
                 SourceLocation where)
    : state_(std::move(state)), coordinates_(std::move(coordinates)), where_(std::move(where)) {}

std::vector<Operand> FuncRef::operands(const Tuple& value) {
    return {value.as_vector().begin(), value.as_vector().end()};
}

Stage FuncRef::assign(const std::string& sign, const std::vector<Operand>& values) const {
    detail::FuncState& func = *state_;
    if (func.origin || func.input) {
        core::fail(where_,
                   "`{}` stands for `{}`, and cannot be updated\n  define a new Func from it",
                   func.label(), func.input ? func.input->label() : func.root().label());
    }
    if (func.iteration) {
        core::fail(where_,
                   "`{}` is the result of `iterate`, and cannot be updated\n"
                   "  define a new Func from it",
                   func.label());
    }
    if (values.empty()) core::fail(where_, "`{}` is given no value", func.label());
    const int implicit = func.is_defined()
                             ? func.rank + 1 - static_cast<int>(coordinates_.size())
                             : detail::count_implicit(detail::joined(coordinates_, values), where_);
    const auto coordinates = detail::expand_placeholder(coordinates_, implicit, where_);
    if (!func.is_defined() && sign.empty()) {
        detail::define_pure(func, coordinates, values, where_);
        return detail::Access::stage(state_, 0);
    }
    if (!func.is_defined()) detail::define_start(func, sign, coordinates, values, where_);
    std::vector<core::Typed> typed = detail::unwrap(values, where_);
    for (size_t i = 0; !sign.empty() && i < std::min(typed.size(), size()); ++i) {
        if (typed[i].expr->op == core::Op::Undef) continue;
        const core::Expr current = detail::unwrap(read(static_cast<int>(i)), where_).expr;
        typed[i] = core::compound_value(sign, current, typed[i], where_);
    }
    detail::add_update(func, coordinates, typed, detail::joined(coordinates, values), where_);
    return detail::Access::stage(state_, static_cast<int>(func.updates.size()));
}

FuncRef::operator Expr() const {
    if (size() == 1) return read(0);
    core::fail(where_, "`{}` has {} components, but is used as one value\n  pick one with [i]",
               state_->label(), size());
}

size_t FuncRef::size() const {
    detail::require_definition(*state_, where_);
    return state_->types.size();
}

FuncTupleElementRef FuncRef::operator[](int component) const {
    if (component >= 0 && component < static_cast<int>(size())) return {*this, component};
    core::fail(where_, "`{}` has no component {}: it has {}, counted from 0", state_->label(),
               component, size());
}

Expr FuncRef::read(int component) const {
    return detail::read(state_, coordinates_, where_, component);
}

Stage FuncTupleElementRef::assign(const std::string& sign, const Operand& value) const {
    std::vector<Operand> values;
    for (const Type type : element_.state_->types) values.emplace_back(undef(type));
    values[index_] = value;
    return element_.assign(sign, values);
}

}  // namespace tilewright
