#include "polyhedral/isl_bridge.h"

#include <isl/aff.h>
#include <isl/ast.h>
#include <isl/id.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

isl_ctx* session_context() {
    return IslSession::current().context();
}

isl_set* all_parameters() {
    return isl_set_universe(isl_space_params_alloc(session_context(), 0));
}

isl_val* to_isl_value(const Expr& constant) {
    return isl_val_int_from_si(session_context(), as_int(constant).value());
}

Expr from_isl_operation(isl_ast_expr_op_type op, const std::vector<Expr>& args) {
    const auto fold = [&](Op kind) {
        Expr result = args.front();
        for (const Expr& arg : std::span(args).subspan(1))
            result = build(kind, result->type, {result, arg});
        return result;
    };
    // isl writes a constant truth as a number.
    const auto as_bool = [](const Expr& e) { return is_index(e->type) ? less(0, e) : e; };
    switch (op) {
    case isl_ast_expr_op_and:
    case isl_ast_expr_op_and_then: return all_of({as_bool(args[0]), as_bool(args[1])});
    case isl_ast_expr_op_or:
    case isl_ast_expr_op_or_else:
        return build(Op::Or, Bool(), {as_bool(args[0]), as_bool(args[1])});
    case isl_ast_expr_op_max: return fold(Op::Max);
    case isl_ast_expr_op_min: return fold(Op::Min);
    case isl_ast_expr_op_minus: return 0 - args[0];
    case isl_ast_expr_op_add: return args[0] + args[1];
    case isl_ast_expr_op_sub: return args[0] - args[1];
    case isl_ast_expr_op_mul: return args[0] * args[1];
    case isl_ast_expr_op_div:
    case isl_ast_expr_op_fdiv_q:
    case isl_ast_expr_op_pdiv_q: return args[0] / args[1];
    case isl_ast_expr_op_pdiv_r:
    case isl_ast_expr_op_zdiv_r: return args[0] % args[1];
    case isl_ast_expr_op_cond:
    case isl_ast_expr_op_select: return select(as_bool(args[0]), args[1], args[2]);
    case isl_ast_expr_op_eq: return equal(args[0], args[1]);
    case isl_ast_expr_op_le: return at_most(args[0], args[1]);
    case isl_ast_expr_op_lt: return less(args[0], args[1]);
    case isl_ast_expr_op_ge: return at_most(args[1], args[0]);
    case isl_ast_expr_op_gt: return less(args[1], args[0]);
    default: bug("isl writes a set with arithmetic and logic alone");
    }
}

}  // namespace

bool checked(isl_bool answer) {
    if (answer == isl_bool_error) throw IslSession::OutOfBudget();
    return answer == isl_bool_true;
}

isl_id* to_isl_id(const Expr& var) {
    IslSession::current().remember(var);
    return isl_id_alloc(session_context(), var->name.str().c_str(), nullptr);
}

isl_set* to_isl_set(const Expr& condition) {
    const auto side = [&](size_t i) { return to_isl_function(condition[i]); };
    const auto part = [&](size_t i) { return to_isl_set(condition[i]); };
    switch (condition->op) {
    case Op::Const:
        return condition == truth(true) ? all_parameters() : isl_set_complement(all_parameters());
    case Op::And: return isl_set_intersect(part(0), part(1));
    case Op::Or: return isl_set_coalesce(isl_set_union(part(0), part(1)));
    case Op::Not: return isl_set_complement(part(0));
    case Op::Eq: return isl_pw_aff_eq_set(side(0), side(1));
    case Op::Ne: return isl_pw_aff_ne_set(side(0), side(1));
    case Op::Lt: return isl_set_coalesce(isl_pw_aff_lt_set(side(0), side(1)));
    case Op::Le: return isl_set_coalesce(isl_pw_aff_le_set(side(0), side(1)));
    default: bug("the condition of a set is quasi-affine");
    }
}

isl_pw_aff* to_isl_function(const Expr& index) {
    const auto side = [&](size_t i) { return to_isl_function(index[i]); };
    switch (index->op) {
    case Op::Const: return isl_pw_aff_val_on_domain(all_parameters(), to_isl_value(index));
    case Op::Var: return isl_pw_aff_param_on_domain_id(all_parameters(), to_isl_id(index));
    case Op::Add: return isl_pw_aff_add(side(0), side(1));
    case Op::Sub: return isl_pw_aff_sub(side(0), side(1));
    case Op::Mul: return isl_pw_aff_mul(side(0), side(1));
    case Op::Div:
        return isl_pw_aff_floor(isl_pw_aff_scale_down_val(side(0), to_isl_value(index[1])));
    case Op::Mod: return isl_pw_aff_mod_val(side(0), to_isl_value(index[1]));
    case Op::Min: return isl_pw_aff_min(side(0), side(1));
    case Op::Max: return isl_pw_aff_max(side(0), side(1));
    case Op::Select:
        return isl_pw_aff_cond(isl_set_indicator_function(to_isl_set(index[0])), side(1), side(2));
    default: bug("the indices of a set are quasi-affine");
    }
}

isl_multi_id* to_isl_tuple(const std::string& name, std::span<const Expr> vars) {
    isl_id_list* ids = isl_id_list_alloc(session_context(), static_cast<int>(vars.size()));
    for (const Expr& var : vars) ids = isl_id_list_add(ids, to_isl_id(var));
    isl_space* space = isl_space_set_alloc(session_context(), 0, vars.size());
    return isl_multi_id_from_id_list(isl_space_set_tuple_name(space, isl_dim_set, name.c_str()),
                                     ids);
}

isl_map* to_isl_map(const IntegerSet& pairs, isl_multi_id* from, isl_multi_id* to) {
    return isl_set_unbind_params_insert_domain(isl_set_unbind_params(pairs.copy(), to), from);
}

int64_t from_isl(isl_val* value) {
    const Owned<isl_val> number = owned(value, isl_val_free);
    // The loops count in 64 bits, so a set that needs more is too hard.
    if (!checked(isl_val_is_int(value)) || isl_val_cmp_si(value, INT64_MAX) > 0 ||
        isl_val_cmp_si(value, -INT64_MAX) < 0)
        throw IslSession::OutOfBudget();
    return isl_val_get_num_si(value);
}

Expr from_isl(isl_ast_expr* expression) {
    const Owned<isl_ast_expr> e = owned(expression, isl_ast_expr_free);
    if (isl_ast_expr_get_type(expression) == isl_ast_expr_int)
        return index_constant(from_isl(isl_ast_expr_int_get_val(expression)));
    if (isl_ast_expr_get_type(expression) == isl_ast_expr_id) {
        const Owned<isl_id> id = owned(isl_ast_expr_id_get_id(expression), isl_id_free);
        return IslSession::current().variable_named(isl_id_get_name(id.get()));
    }
    std::vector<Expr> args(isl_ast_expr_op_get_n_arg(expression));
    for (int i = 0; i < std::ssize(args); ++i)
        args[i] = from_isl(isl_ast_expr_op_get_arg(expression, i));
    return from_isl_operation(isl_ast_expr_op_get_type(expression), args);
}

}  // namespace tilewright::core
