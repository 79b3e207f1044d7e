#include "tilewright/reductions.h"

#include <algorithm>

#include "frontend/api/arrays.h"
#include "frontend/api/definitions.h"
#include "frontend/api/expressions.h"
#include "ir/walk.h"
#include "support/error.h"

namespace tilewright {
namespace detail {
namespace {

using core::Op;
using Domains = std::vector<std::shared_ptr<const DomainState>>;

std::shared_ptr<const DomainState> only_domain(const std::string& function, const Domains& used,
                                               const SourceLocation& where) {
    if (used.size() == 1) return used[0];
    core::fail(
        where,
        "the operand of `{0}` uses {1} RDom\n  say which to reduce over, as in {0}(r, value)",
        function, used.empty() ? "no" : "more than one");
}

/// Turns the variables that a reduction leaves free into the axes of its stage.
class FreeVariables {
public:
    FreeVariables(const DomainState& reduced, const Domains& used)
        : reduced_(reduced), used_(used) {}

    core::Expr bind(const core::Expr& e) { return bind_domain(rewrite_(e), reduced_); }

    std::vector<core::Symbol> axes;
    /// What the stage is read at.
    std::vector<Operand> coordinates;

private:
    core::Expr rule(const core::Expr& e, std::vector<core::Expr> args) {
        const auto domain = std::ranges::find(used_, e->name, &Entity::symbol);
        const bool is_outer =
            e->op == Op::Call && domain != used_.end() && domain->get() != &reduced_;
        if (!is_outer && e->op != Op::Var) return core::with_args(e, std::move(args));
        axes.push_back(is_outer ? core::Symbol(anonymous_name()) : e->name);
        coordinates.emplace_back(wrap(e, {}, {}, is_outer ? *domain : nullptr));
        return core::variable(axes.back(), Int(32));
    }

    const DomainState& reduced_;
    const Domains& used_;
    core::Rewriter rewrite_{[this](const core::Expr& e, std::vector<core::Expr> args) {
        return rule(e, std::move(args));
    }};
};

}  // namespace

Tuple reduce(const std::string& function, const RDom& domain, const Operand& value,
             const ReductionTarget& target) {
    const SourceLocation where = value.where();
    const core::Expr operand = core::stand_alone(unwrap(value, where));
    const Domains used = domains_in({&value, 1});
    const auto reduced =
        domain.defined() ? Access::state(domain) : only_domain(function, used, where);
    const Func func = target.func
                          ? *target.func
                          : Access::func(std::make_shared<FuncState>(target.name, function, where));
    FuncState& state = *Access::state(func);
    if (state.is_defined()) {
        core::fail(where, "`{}` is already defined, so `{}` cannot define it\n  pass a new Func",
                   state.label(), function);
    }

    FreeVariables free(*reduced, used);
    const core::Expr bound = free.bind(operand);
    std::vector<core::Expr> conditions = reduced->conditions;
    for (core::Expr& condition : conditions) condition = free.bind(condition);
    core::Stage stage = core::inline_reduction(function, state.symbol, free.axes, bound,
                                               reduced->axes, std::move(conditions), where);
    const std::vector<Operand> operands = {value, wrap(operand, {}, where, reduced)};
    define(state, free.axes, stage.value, operands, where);
    state.updates = std::move(stage.updates);
    return func.at(free.coordinates, where);
}

}  // namespace detail

Expr sum(const Operand& value, const detail::ReductionTarget& target) {
    return sum(RDom(), value, target);
}

Expr sum(const RDom& domain, const Operand& value, const detail::ReductionTarget& target) {
    return detail::reduce("sum", domain, value, target)[0];
}

Expr saturating_sum(const Operand& value, const detail::ReductionTarget& target) {
    return saturating_sum(RDom(), value, target);
}

Expr saturating_sum(const RDom& domain, const Operand& value,
                    const detail::ReductionTarget& target) {
    return detail::reduce("saturating_sum", domain, value, target)[0];
}

Expr product(const Operand& value, const detail::ReductionTarget& target) {
    return product(RDom(), value, target);
}

Expr product(const RDom& domain, const Operand& value, const detail::ReductionTarget& target) {
    return detail::reduce("product", domain, value, target)[0];
}

Expr minimum(const Operand& value, const detail::ReductionTarget& target) {
    return minimum(RDom(), value, target);
}

Expr minimum(const RDom& domain, const Operand& value, const detail::ReductionTarget& target) {
    return detail::reduce("minimum", domain, value, target)[0];
}

Expr maximum(const Operand& value, const detail::ReductionTarget& target) {
    return maximum(RDom(), value, target);
}

Expr maximum(const RDom& domain, const Operand& value, const detail::ReductionTarget& target) {
    return detail::reduce("maximum", domain, value, target)[0];
}

Tuple argmin(const Operand& value, const detail::ReductionTarget& target) {
    return argmin(RDom(), value, target);
}

Tuple argmin(const RDom& domain, const Operand& value, const detail::ReductionTarget& target) {
    return detail::reduce("argmin", domain, value, target);
}

Tuple argmax(const Operand& value, const detail::ReductionTarget& target) {
    return argmax(RDom(), value, target);
}

Tuple argmax(const RDom& domain, const Operand& value, const detail::ReductionTarget& target) {
    return detail::reduce("argmax", domain, value, target);
}

}  // namespace tilewright
