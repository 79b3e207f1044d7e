// The built-in functions of floats.
#include <algorithm>

#include "program/typing_builtins.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using Use = BuiltinUse;

Expr on_floats(const Use& use, Type type) {
    std::vector<Expr> args;
    for (const Typed& arg : use.args) args.push_back(convert(type, arg.expr, use.where));
    if (use.op == Op::Math) return named(Op::Math, type, Symbol(use.name), std::move(args));
    return make(use.op, type, std::move(args));
}

/// The type that a function of `arg` has. As in Halide, bf16 gives f32, as integers do.
Type result_type(const Typed& arg) {
    const Type type = stand_alone(arg)->type;
    return type.code() == Type::Float ? type : Float(32);
}

/// The first argument that is not a bare number decides.
Type deciding_type(const Use& use) {
    const auto typed = std::ranges::find(use.args, false, &Typed::is_literal);
    return typed == use.args.end() ? Float(32) : result_type(*typed);
}

Type widest_type(const Use& use) {
    int bits = 0;
    for (const Typed& arg : use.args) bits = std::max(bits, result_type(arg).bits());
    return Float(bits);
}

Expr real_function(const Use& use) {
    return on_floats(use, deciding_type(use));
}

Expr fused_multiply_add(const Use& use) {
    return on_floats(use, widest_type(use));
}

Expr integer_power(const Expr& base, Wide exponent) {
    const Type type = base->type;
    if (exponent == 0) return int_constant(type, 1);
    if (exponent == 1) return base;
    if (exponent < 0) {
        return make(Op::Div, type, {int_constant(type, 1), integer_power(base, -exponent)});
    }
    const Expr root = integer_power(base, exponent / 2);
    const Expr square = make(Op::Mul, type, {root, root});
    return exponent % 2 == 0 ? square : make(Op::Mul, type, {square, base});
}

bool has_integer_exponent(const Use& use) {
    const Expr& exponent = use.args[1].expr;
    return is_const(exponent) && !exponent->type.is_float() && !use.args[0].expr->type.is_bool();
}

Expr power(const Use& use) {
    if (!has_integer_exponent(use)) return real_function(use);
    return integer_power(stand_alone(use.args[0]), use.args[1].expr->value().as_int());
}

Expr hypotenuse(const Use& use) {
    const Type type = widest_type(use);
    const auto square = [&](const Typed& arg) {
        const Expr side = convert(type, arg.expr, use.where);
        return make(Op::Mul, type, {side, side});
    };
    return make(Op::Sqrt, type, {make(Op::Add, type, {square(use.args[0]), square(use.args[1])})});
}

Expr fraction(const Use& use) {
    const Expr whole = real_function(use);
    return make(Op::Sub, whole->type, {whole[0], whole});
}

/// `op` compares the value with itself if it is `Ne`, and otherwise its magnitude with infinity.
Expr classify(const Use& use) {
    const Expr value = stand_alone(use.args[0]);
    const Type type = value->type;
    if (!type.is_float()) {
        fail(use.where, "`{}` needs a float, not {}\n  an integer is always finite", use.name,
             type.to_string());
    }
    if (use.op == Op::Ne) return make(Op::Ne, Bool(), {value, value});
    const Expr infinity = float_constant(type, std::numeric_limits<double>::infinity());
    return make(use.op, Bool(), {make(Op::Abs, type, {value}), infinity});
}

/// The rough polynomials are for f32, so an f64 gets the accurate function.
Expr fast_function(const Use& use) {
    if (use.name == "fast_pow" && has_integer_exponent(use)) return power(use);
    if (deciding_type(use) != Float(64)) return real_function(use);
    return real_function({use.name.substr(use.name.find('_') + 1), use.op, use.args, use.where});
}

/// The processors' estimates of these differ from one another, so they are exact.
Expr inverse(const Use& use) {
    const Expr root = real_function({use.name, Op::Sqrt, use.args, use.where});
    return make(Op::Div, root->type,
                {float_constant(root->type, 1), use.op == Op::Sqrt ? root : root[0]});
}

Expr error_function(const Use& use) {
    if (deciding_type(use) == Float(64))
        fail(use.where, "`erf` does not take f64\n  cast it to f32");
    return real_function(use);
}

constexpr Builtin float_table[] = {
    {"fma", fused_multiply_add, Op::Fma, 3},
    {"sqrt", real_function, Op::Sqrt},
    {"floor", real_function, Op::Floor},
    {"ceil", real_function, Op::Ceil},
    {"round", real_function, Op::Round},
    {"trunc", real_function, Op::Trunc},
    {"pow", power, Op::Math, 2},
    {"atan2", real_function, Op::Math, 2},
    {"hypot", hypotenuse, Op::Sqrt, 2},
    {"fract", fraction, Op::Trunc},
    {"is_nan", classify, Op::Ne},
    {"is_inf", classify, Op::Eq},
    {"is_finite", classify, Op::Lt},
    {"exp", real_function},
    {"log", real_function},
    {"sin", real_function},
    {"cos", real_function},
    {"tan", real_function},
    {"asin", real_function},
    {"acos", real_function},
    {"atan", real_function},
    {"sinh", real_function},
    {"cosh", real_function},
    {"tanh", real_function},
    {"asinh", real_function},
    {"acosh", real_function},
    {"atanh", real_function},
    {"erf", error_function},
    {"fast_exp", fast_function},
    {"fast_log", fast_function},
    {"fast_sin", fast_function},
    {"fast_cos", fast_function},
    {"fast_pow", fast_function, Op::Math, 2},
    {"fast_inverse", inverse, Op::Div},
    {"fast_inverse_sqrt", inverse, Op::Sqrt},
};

}  // namespace

std::span<const Builtin> float_builtins() {
    return float_table;
}

}  // namespace tilewright::core
