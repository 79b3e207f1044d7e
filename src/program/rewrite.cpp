#include "program/rewrite.h"

#include <cmath>
#include <ranges>

#include "ir/walk.h"
#include "program/maths.h"
#include "program/rewrite_fold.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

Expr negate(const Expr& e) {
    return fold_operation(make(Op::Neg, e->type, {e}));
}

Expr multiply_by_reciprocal(const Expr& e) {
    if (e->op != Op::Div || !is_const(e[1])) return e;
    const Expr reciprocal =
        fold_operation(make(Op::Div, e->type, {float_constant(e->type, 1), e[1]}));
    const double value = reciprocal->value().as_double();
    const bool is_normal =
        e->type.bits() == 32 ? std::isnormal(static_cast<float>(value)) : std::isnormal(value);
    return is_normal ? make(Op::Mul, e->type, {e[0], reciprocal}) : e;
}

/// Of two products, the left one is fused.
Expr contract(const Expr& e) {
    if (e->op != Op::Add && e->op != Op::Sub) return e;
    const auto with_sign = [&](const Expr& term) { return e->op == Op::Sub ? negate(term) : term; };
    if (e[0]->op == Op::Mul) return make(Op::Fma, e->type, {e[0][0], e[0][1], with_sign(e[1])});
    if (e[1]->op == Op::Mul) return make(Op::Fma, e->type, {with_sign(e[1][0]), e[1][1], e[0]});
    return e;
}

Expr rewrite_value(const Expr& value, FloatRewrites rewrites) {
    Rewriter rewrite_floats([&](const Expr& original, std::vector<Expr> args) {
        Expr e = fold_operation(with_args(original, std::move(args)));
        if (!e->type.is_float()) return e;
        if (e->op == Op::Math && std::ranges::all_of(e->args, is_const)) {
            return expand_math(e, rewrites.contract);
        }
        if (rewrites.reciprocals) e = multiply_by_reciprocal(e);
        return rewrites.contract ? contract(e) : e;
    });
    // A pass of its own, so that the float rewrites never touch a polynomial.
    Rewriter expand([&](const Expr& original, std::vector<Expr> args) {
        const Expr e = with_args(original, std::move(args));
        return e->op == Op::Math ? expand_math(e, rewrites.contract) : e;
    });
    return expand(rewrite_floats(value));
}

std::vector<Stage> used_stages(const Program& program) {
    std::unordered_set<Symbol> used = {program.outputs()[0]->name};
    std::vector<Stage> stages;
    for (const Stage& stage : std::views::reverse(program.stages)) {
        if (!used.contains(stage.name)) continue;
        for (const Expr& call : find_all(stage.value, Op::Call)) used.insert(call->name);
        stages.push_back(stage);
    }
    std::ranges::reverse(stages);
    return stages;
}

}  // namespace

Program rewrite_algorithm(const Program& program, FloatRewrites rewrites) {
    Program result{program.inputs, program.parameters, used_stages(program)};
    for (Stage& stage : result.stages) {
        try {
            stage.value = rewrite_value(stage.value, rewrites);
        } catch (const CompileError&) {
            // Only the depth can be at fault, and an expression does not know its place.
            fail(stage.where,
                 "`{}` is nested more than {} deep once its maths functions are expanded\n"
                 "  split it into stages, and compute some of them at the root",
                 stage.name, max_depth);
        }
    }
    return result;
}

}  // namespace tilewright::core
