#include "program/rewrite.h"

#include <cmath>
#include <ranges>

#include "ir/walk.h"
#include "program/iteration.h"
#include "program/maths.h"
#include "program/rewrite_fold.h"
#include "program/rewrite_random.h"
#include "program/rewrite_undef.h"
#include "program/stage_reads.h"
#include "program/typing.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

Expr folded_negative(const Expr& e) {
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
    const auto with_sign = [&](const Expr& term) {
        return e->op == Op::Sub ? folded_negative(term) : term;
    };
    if (e[0]->op == Op::Mul) return make(Op::Fma, e->type, {e[0][0], e[0][1], with_sign(e[1])});
    if (e[1]->op == Op::Mul) return make(Op::Fma, e->type, {with_sign(e[1][0]), e[1][1], e[0]});
    return e;
}

bool is_strict_float(const Expr& e) {
    return e->op == Op::Math && e->name.str() == "strict_float";
}

Expr widened(const Expr& e) {
    return is_small_float(e->type) ? convert(Float(32), e, {}) : e;
}

/// Does arithmetic on f16 and bf16 in f32, and rounds each result.
Expr in_f32(const Expr& original, std::vector<Expr> args) {
    if (is_effect(original))
        std::transform(args.begin() + 2, args.end(), args.begin() + 2, widened);
    const Op op = original->op;
    const bool computes = op >= Op::Cast && op <= Op::Math && op != Op::Reinterpret &&
                          op != Op::Select && op != Op::Likely && !is_strict_float(original);
    if (!computes || !is_small_float(args.front()->type))
        return with_args(original, std::move(args));
    std::ranges::transform(args, args.begin(), widened);
    if (op == Op::Cast) return convert(original->type, args.front(), {});
    const Type type = is_small_float(original->type) ? Float(32) : original->type;
    const Expr result = named(op, type, original->name, std::move(args));
    return convert(original->type, result, {});
}

/// Turns `Math` nodes into polynomials, and drops `strict_float`.
Rewriter expander(bool fuse) {
    return Rewriter([fuse](const Expr& original, std::vector<Expr> args) {
        const Expr e = fold_operation(with_args(original, std::move(args)));
        if (is_strict_float(e)) return e[0];
        return e->op == Op::Math ? expand_math(e, fuse) : e;
    });
}

Expr rewrite_value(const Expr& value, FloatRewrites rewrites) {
    Rewriter expand_strictly = expander(false);
    Rewriter rewrite_floats([&](const Expr& original, std::vector<Expr> args) {
        // The node stays for now, so that nothing fuses across it.
        if (is_strict_float(original)) return with_args(original, {expand_strictly(original[0])});
        Expr e = fold_operation(with_args(original, std::move(args)));
        if (!e->type.is_float()) return e;
        if (e->op == Op::Math && std::ranges::all_of(e->args, is_const)) {
            return expand_math(e, rewrites.contract);
        }
        if (rewrites.reciprocals) e = multiply_by_reciprocal(e);
        return rewrites.contract ? contract(e) : e;
    });
    // A pass of its own, so that the float rewrites never touch a polynomial.
    return expander(rewrites.contract)(rewrite_floats(Rewriter(in_f32)(value)));
}

void rewrite_constraints(Array& array, FloatRewrites rewrites) {
    for (ShapeConstraint& constraint : array.constraints) {
        if (constraint.value) constraint.value = rewrite_value(constraint.value, rewrites);
    }
}

void rewrite_stage(Stage& stage, FloatRewrites rewrites) {
    const auto rewrite = [&](const Expr& e) { return rewrite_value(e, rewrites); };
    expand_random(stage);
    remove_undef(stage);
    stage.value = rewrite(stage.value);
    for (Update& update : stage.updates) {
        update.is_strict |= rewrites.strict ||
                            std::ranges::any_of(find_all(update.value, Op::Math), is_strict_float);
        rewrite_parts(update, rewrite);
        for (ReductionAxis& axis : update.domain) {
            axis = {axis.name, rewrite(axis.min), rewrite(axis.extent)};
        }
    }
    for (auto& [d, bound] : stage.bounds)
        bound = {rewrite(bound.first), rewrite(bound.last), bound.where};
    rewrite_constraints(stage, rewrites);
    if (!stage.iteration) return;
    stage.iteration->count = rewrite(stage.iteration->count);
    for (auto& side : stage.iteration->box) side = {rewrite(side.first), rewrite(side.second)};
}

/// From the outputs back, since a read that is undefined goes, and may have been a stage's last.
std::vector<Stage> rewrite_used_stages(const Program& program, FloatRewrites rewrites) {
    std::set<Symbol> used;
    std::vector<Stage> stages;
    for (const Stage& stage : std::views::reverse(program.stages)) {
        if (!stage.is_output && !used.contains(stage.name)) continue;
        stages.push_back(stage);
        try {
            rewrite_stage(stages.back(), rewrites);
        } catch (const CompileError&) {
            // Only the depth can be at fault, and an expression does not know its place.
            fail(stage.where,
                 "`{}` is nested more than {} deep once its maths functions are expanded\n"
                 "  split it into stages, and compute some of them at the root",
                 stage.name, max_depth);
        }
        used.merge(sources_of(stages.back()));
    }
    std::ranges::reverse(stages);
    return stages;
}

}  // namespace

Program rewrite_algorithm(const Program& program, FloatRewrites rewrites) {
    if (rewrites.strict) rewrites = {.strict = true};
    Program result{program.inputs, program.parameters, rewrite_used_stages(program, rewrites),
                   program.requirements};
    for (Array& input : result.inputs) rewrite_constraints(input, rewrites);
    for (Expr& requirement : result.requirements)
        requirement = rewrite_value(requirement, rewrites);
    return close_iterations(std::move(result));
}

}  // namespace tilewright::core
