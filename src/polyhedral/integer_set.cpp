#include "polyhedral/integer_set.h"

#include <isl/aff.h>
#include <isl/ast_build.h>
#include <isl/constraint.h>
#include <isl/id.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>

#include <utility>

#include "ir/simplify.h"
#include "polyhedral/isl_bridge.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

thread_local IslSession* innermost_session = nullptr;

/// -1 if the set does not mention it.
int position_of(isl_set* points, const Expr& var) {
    const Owned<isl_id> id(to_isl_id(var), isl_id_free);
    return points == nullptr ? -1 : isl_set_find_dim_by_id(points, isl_dim_param, id.get());
}

/// Either end may be missing.
struct Limits {
    Interval bounds;
    std::vector<Expr> conditions;
};

/// Takes `piece`.
Limits limits_in(isl_basic_set* piece, const Expr& var) {
    const auto points = owned(isl_basic_set_remove_redundancies(isl_basic_set_remove_divs(piece)),
                              isl_basic_set_free);
    const auto list =
        owned(isl_basic_set_get_constraint_list(points.get()), isl_constraint_list_free);
    Limits limits;
    for (int i = 0; i < isl_constraint_list_size(list.get()); ++i) {
        const auto one = owned(isl_constraint_list_get_at(list.get(), i), isl_constraint_free);
        Affine rest{{}, from_isl(isl_constraint_get_constant_val(one.get()))};
        int64_t own = 0;
        for (int p = 0; p < isl_constraint_dim(one.get(), isl_dim_param); ++p) {
            const int64_t factor =
                from_isl(isl_constraint_get_coefficient_val(one.get(), isl_dim_param, p));
            const Expr& other = IslSession::current().variable_named(
                isl_constraint_get_dim_name(one.get(), isl_dim_param, p));
            if (other->name == var->name) {
                own = factor;
            } else {
                rest.add(other, factor);
            }
        }
        const auto add = [&](int64_t factor, const Expr& e) {
            limits.conditions.push_back(at_most(0, (var * factor) + e));
            Expr& end = factor > 0 ? limits.bounds.lo : limits.bounds.hi;
            const Expr next = factor > 0 ? ((factor - 1) - e) / factor : e / -factor;
            end = !end ? next : factor > 0 ? max(end, next) : min(end, next);
        };
        if (own != 0) add(own, rest.expr());
        if (own != 0 && checked(isl_constraint_is_equality(one.get())))
            add(-own, rest.scaled(-1).expr());
    }
    return limits;
}

Owned<isl_ast_build> builder_knowing(const IntegerSet& known, isl_space* parameters) {
    return owned(isl_ast_build_from_context(isl_set_align_params(known.copy(), parameters)),
                 isl_ast_build_free);
}

}  // namespace

IslSession::IslSession(unsigned long operations)
    : context_(isl_ctx_alloc()), outer_(std::exchange(innermost_session, this)) {
    isl_options_set_on_error(context_, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context_, operations);
}

IslSession::~IslSession() {
    innermost_session = outer_;
    isl_ctx_free(context_);
}

IslSession& IslSession::current() {
    ensure(innermost_session != nullptr, "sets are used within a session");
    return *innermost_session;
}

bool is_quasi_affine(const Expr& e) {
    bool is = true;
    for_each_node(e, [&](const Expr& node) {
        switch (node->op) {
        case Op::Const: is &= is_index(node->type) || node->type == Bool(); break;
        case Op::Var:
        case Op::Add:
        case Op::Sub:
        case Op::Min:
        case Op::Max:
        case Op::Select: is &= is_index(node->type); break;
        case Op::Mul: is &= is_index(node->type) && (is_const(node[0]) || is_const(node[1])); break;
        case Op::Div:
        case Op::Mod: is &= is_index(node->type) && constant_divisor(node).has_value(); break;
        case Op::Eq:
        case Op::Ne:
        case Op::Lt:
        case Op::Le: is &= is_index(node[0]->type); break;
        case Op::And:
        case Op::Or:
        case Op::Not: is &= node->type == Bool(); break;
        default: is = false;
        }
    });
    return is;
}

IntegerSet::IntegerSet() : IntegerSet(truth(true)) {}

IntegerSet::IntegerSet(const Expr& condition) : IntegerSet(to_isl_set(condition)) {}

IntegerSet::IntegerSet(isl_set* points) : points_(owned(points, isl_set_free)) {}

isl_set* IntegerSet::copy() const {
    return isl_set_copy(points_.get());
}

IntegerSet IntegerSet::operator&(const IntegerSet& other) const {
    return IntegerSet(isl_set_intersect(copy(), other.copy()));
}

IntegerSet IntegerSet::operator|(const IntegerSet& other) const {
    return IntegerSet(isl_set_coalesce(isl_set_union(copy(), other.copy())));
}

IntegerSet IntegerSet::operator-(const IntegerSet& other) const {
    return IntegerSet(isl_set_coalesce(isl_set_subtract(copy(), other.copy())));
}

bool IntegerSet::is_empty() const {
    return checked(isl_set_is_empty(points_.get()));
}

bool IntegerSet::is_within(const IntegerSet& other) const {
    return checked(isl_set_is_subset(points_.get(), other.points_.get()));
}

bool IntegerSet::is_convex() const {
    return IntegerSet(isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(copy()))))
        .is_within(*this);
}

IntegerSet IntegerSet::without(std::span<const Expr> vars) const {
    isl_set* points = copy();
    for (const Expr& var : vars) {
        if (const int at = position_of(points, var); at >= 0)
            points = isl_set_project_out(points, isl_dim_param, at, 1);
    }
    return IntegerSet(points);
}

IntegerSet IntegerSet::renamed(std::span<const Expr> from, std::span<const Expr> to) const {
    isl_set* points = copy();
    for (size_t i = 0; i < from.size(); ++i) {
        if (const int at = position_of(points, from[i]); at >= 0)
            points = isl_set_set_dim_id(points, isl_dim_param, at, to_isl_id(to[i]));
    }
    return IntegerSet(points);
}

Expr IntegerSet::condition(const IntegerSet& known) const {
    if (known.is_within(*this)) return truth(true);
    const IntegerSet rest(
        isl_set_coalesce(isl_set_gist(isl_set_compute_divs(copy()), known.copy())));
    const auto builder = builder_knowing(known, isl_set_get_space(rest.points_.get()));
    const Expr e = from_isl(isl_ast_build_expr_from_set(builder.get(), rest.copy()));
    return is_index(e->type) ? less(0, e) : e;
}

Expr IntegerSet::value_of(const Expr& var, const IntegerSet& known) const {
    isl_set* values = isl_set_unbind_params(copy(), to_isl_tuple("", {&var, 1}));
    const auto least = owned(isl_set_lexmin_pw_multi_aff(values), isl_pw_multi_aff_free);
    const auto builder = builder_knowing(known, isl_pw_multi_aff_get_domain_space(least.get()));
    return from_isl(isl_ast_build_expr_from_pw_aff(
        builder.get(), isl_pw_aff_coalesce(isl_pw_multi_aff_get_pw_aff(least.get(), 0))));
}

IntegerSet::Span IntegerSet::span_of(const Expr& var, const IntegerSet& known) const {
    const IntegerSet whole(isl_set_coalesce(isl_set_remove_divs((*this & known).copy())));
    const auto simplified = [&](isl_basic_set* piece) {
        // What is known may stand in for a constraint, but does not mention `var`.
        return limits_in(
            isl_basic_set_gist(
                isl_basic_set_align_params(piece, isl_set_get_space(whole.points_.get())),
                isl_set_simple_hull(
                    isl_set_align_params(known.copy(), isl_set_get_space(whole.points_.get())))),
            var);
    };
    const auto pieces =
        owned(isl_set_get_basic_set_list(whole.points_.get()), isl_basic_set_list_free);
    const int count = isl_basic_set_list_size(pieces.get());
    if (count == 0) return {{index_constant(0), index_constant(-1)}, IntegerSet()};
    Limits shared = simplified(isl_set_simple_hull(whole.copy()));
    Interval all;
    for (int i = 0; i < count && count > 1; ++i) {
        const Interval own = simplified(isl_basic_set_list_get_at(pieces.get(), i)).bounds;
        if (own.lo && own.hi) {
            all = all.lo ? hull(all, own) : own;
        } else {
            ensure(IntegerSet(isl_set_from_basic_set(isl_basic_set_list_get_at(pieces.get(), i)))
                       .is_empty(),
                   "a loop has both bounds");
        }
    }
    Interval& bounds = shared.bounds;
    if (all.lo)
        bounds = {bounds.lo ? max(bounds.lo, all.lo) : all.lo,
                  bounds.hi ? min(bounds.hi, all.hi) : all.hi};
    if (!bounds.lo || !bounds.hi) {
        ensure(whole.is_empty(), "a loop has both bounds");
        return {{index_constant(0), index_constant(-1)}, IntegerSet()};
    }
    return {bounds, IntegerSet(all_of(shared.conditions))};
}

Expr primed(const Expr& var) {
    return variable(Symbol(var->name.str() + "'"), var->type);
}

std::vector<Expr> primed(std::span<const Expr> vars) {
    std::vector<Expr> result;
    result.reserve(vars.size());
    for (const Expr& var : vars) result.push_back(primed(var));
    return result;
}

}  // namespace tilewright::core
