#include <algorithm>
#include <limits>

#include "program/fixed_point.h"
#include "program/typing_promotion.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// One call of a built-in function, with an accepted number of arguments.
struct Use {
    std::string_view name;
    Op op;
    std::span<const Typed> args;
    const SourceLocation& where;
};

Expr extremum(const Use& use) {
    // Bare numbers at the front would otherwise meet each other first, and become i32.
    const auto typed = std::ranges::find(use.args, false, &Typed::is_literal);
    Typed result = use.args[0];
    if (typed != use.args.end() && !typed->expr->type.is_bool()) {
        result = {beside(typed->expr->type, result, use.where)};
    }
    for (const Typed& arg : use.args.subspan(1)) {
        const auto [a, b] = promote_numbers(use.name, result, arg, use.where);
        result = {make(use.op, a->type, {a, b})};
    }
    return result.expr;
}

Expr clamp(const Use& use) {
    const Expr value = stand_alone(use.args[0]);
    const Type type = value->type;
    if (type.is_bool()) fail(use.where, "`clamp` needs a number, not bool");
    const auto limit = [&](const Typed& given) {
        if (const auto converted = convert_losslessly(type, given)) return *converted;
        fail(use.where,
             "the limit `{}` of `clamp` is {}, and does not fit {}, the type of the value\n"
             "  cast the value or the limit",
             to_string(given.expr), stand_alone(given)->type.to_string(), type.to_string());
    };
    const Expr lo = limit(use.args[1]);
    return make(Op::Max, type, {make(Op::Min, type, {value, limit(use.args[2])}), lo});
}

/// Values to choose between, in one type. Only bare numbers and i32 constants change theirs.
std::vector<Expr> in_one_type(const Use& use, std::vector<Typed> given) {
    for (Typed& value : given) {
        value.is_literal |= is_const(value.expr) && value.expr->type == Int(32);
    }

    const auto typed = std::ranges::find(given, false, &Typed::is_literal);
    Expr model = stand_alone(typed != given.end() ? *typed : given[0]);
    if (typed == given.end()) {
        for (const Typed& value : given)
            model = promote({model}, {stand_alone(value)}, use.where).a;
    }
    std::vector<Expr> values;
    for (const Typed& value : given) {
        values.push_back(beside(model->type, value, use.where));
        if (values.back()->type != model->type) {
            fail(use.where,
                 "the values of `{}` must have one type, but are {} and {}\n"
                 "  cast one to the type of the other",
                 use.name, model->type.to_string(), values.back()->type.to_string());
        }
    }
    return values;
}

Expr select(const Use& use) {
    if (use.args.size() % 2 == 0) {
        fail(use.where,
             "`select` takes pairs of a condition and a value, then a last value, but has {} "
             "arguments",
             use.args.size());
    }
    std::vector<Typed> given;
    for (size_t i = 1; i < use.args.size(); i += 2) given.push_back(use.args[i]);
    given.push_back(use.args.back());
    const std::vector<Expr> values = in_one_type(use, std::move(given));
    Expr result = values.back();
    for (size_t i = values.size() - 1; i-- > 0;) {
        const Expr condition = stand_alone(use.args[2 * i]);
        if (!condition->type.is_bool()) {
            fail(use.where, "a condition of `select` is {}, not bool\n  compare it with 0",
                 condition->type.to_string());
        }
        result = make(Op::Select, result->type, {condition, values[i], result});
    }
    return result;
}

Expr mux(const Use& use) {
    const Typed index{stand_alone(use.args[0])};
    const std::vector<Expr> values = in_one_type(use, {use.args.begin() + 1, use.args.end()});
    Expr result = values.back();
    for (size_t i = values.size() - 1; i-- > 0;) {
        const Expr chosen =
            binary_operator("==", index, {int_constant(Int(32), i), true}, use.where);
        result = make(Op::Select, result->type, {chosen, values[i], result});
    }
    return result;
}

Expr magnitude(const Use& use) {
    Expr value = stand_alone(use.args[0]);
    const Type type = value->type;
    if (type.is_uint()) return value;
    return make(Op::Abs, type.is_int() ? type.with_code(Type::UInt) : type, {value});
}

Expr likely(const Use& use) {
    const Expr value = stand_alone(use.args[0]);
    return make(Op::Likely, value->type, {value});
}

Expr on_floats(const Use& use, bool is_double) {
    const Type type = Float(is_double ? 64 : 32);
    std::vector<Expr> args;
    for (const Typed& arg : use.args) args.push_back(convert(type, arg.expr, use.where));
    if (use.op == Op::Math) return named(Op::Math, type, Symbol(use.name), std::move(args));
    return make(use.op, type, std::move(args));
}

bool is_double(const Typed& arg) {
    return !arg.is_literal && arg.expr->type == Float(64);
}

/// The first argument that is not a bare number decides between f32 and f64.
Expr real_function(const Use& use) {
    const auto typed = std::ranges::find(use.args, false, &Typed::is_literal);
    return on_floats(use, typed != use.args.end() && is_double(*typed));
}

Expr fused_multiply_add(const Use& use) {
    return on_floats(use, std::ranges::any_of(use.args, is_double));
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

Expr power(const Use& use) {
    const Expr base = stand_alone(use.args[0]);
    const Expr& exponent = use.args[1].expr;
    if (!is_const(exponent) || exponent->type.is_float() || base->type.is_bool()) {
        return real_function(use);
    }
    return integer_power(base, exponent->value().as_int());
}

Expr hypotenuse(const Use& use) {
    const Type type = Float(std::ranges::any_of(use.args, is_double) ? 64 : 32);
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

void require_integers(const Use& use) {
    for (const Typed& arg : use.args) {
        if (!arg.expr->type.is_float() && !arg.expr->type.is_bool()) continue;
        fail(use.where, "`{}` needs integers, not {}\n  cast to an integer type", use.name,
             stand_alone(arg)->type.to_string());
    }
}

/// The first two arguments in one type. As in Halide, a bare integer does not adapt here.
Operands matched(const Use& use) {
    const auto settled = [](const Typed& arg) {
        return arg.expr->type.is_float() ? arg : Typed{stand_alone(arg)};
    };
    return promote_numbers(use.name, settled(use.args[0]), settled(use.args[1]), use.where);
}

Operands matched_integers(const Use& use) {
    require_integers(use);
    return matched(use);
}

Expr absolute_difference(const Use& use) {
    const auto [a, b] = matched(use);
    if (!a->type.is_float()) return distance(a, b);
    return make(Op::Abs, a->type, {make(Op::Sub, a->type, {a, b})});
}

Expr saturating_sum(const Use& use) {
    const auto [a, b] = matched_integers(use);
    return saturating(use.op, a, b);
}

Expr halving_sum(const Use& use) {
    const auto [a, b] = matched_integers(use);
    return halving(use.op, a, b);
}

Expr rounding_halving_sum(const Use& use) {
    const auto [a, b] = matched_integers(use);
    return rounded_mean(a, b);
}

Expr widening(const Use& use) {
    auto [a, b] = matched(use);
    if (a->type.bits() == 64) {
        fail(use.where,
             "`{}` has no type twice as wide as {}\n  cast the operands to 32 bits or fewer",
             use.name, a->type.to_string());
    }
    Type type = a->type.with_bits(2 * a->type.bits());
    if (use.op == Op::Sub && type.is_uint()) type = type.with_code(Type::Int);
    if (use.op == Op::Mul && !type.is_float()) {
        // Each factor keeps its own sign.
        a = stand_alone(use.args[0]);
        b = stand_alone(use.args[1]);
    }
    return make(use.op, type, {convert(type, a, use.where), convert(type, b, use.where)});
}

Expr rounding_shift(const Use& use) {
    require_integers(use);
    return round_shift(
        binary_operator(use.op == Op::Shl ? "<<" : ">>", use.args[0], use.args[1], use.where));
}

template <Rounding Mode>
Expr multiply_and_shift(const Use& use) {
    const auto [a, b] = matched_integers(use);
    const Typed& given = use.args[2];
    if (given.is_literal ? given.expr->range.lo < 0 : given.expr->type.is_int()) {
        fail(use.where,
             "the shift of `{}` must be unsigned, but `{}` is {}\n  cast it to an unsigned type",
             use.name, to_string(given.expr), given.is_literal ? "negative" : "signed");
    }
    const Expr amount = beside(a->type.with_code(Type::UInt), given, use.where);
    const int bits = std::max(a->type.bits(), amount->type.bits());
    const auto widen = [&](const Expr& e) {
        return convert(e->type.with_bits(bits), e, use.where);
    };
    return scaled_product(widen(a), widen(b), widen(amount), Mode);
}

/// A weight as a fraction of the float `type`, or of the whole range of the unsigned `type`.
Expr rescale_weight(Type type, const Expr& weight, const SourceLocation& where) {
    const Type from = weight->type;
    const auto scale = [&](Op op, Type through, Wide by) {
        const Expr value = convert(through, weight, where);
        return convert(type, make(op, through, {value, int_constant(through, by)}), where);
    };
    if (from == type || (from.is_float() && type.is_float())) return convert(type, weight, where);
    // An f32 does not hold the largest u32.
    if (type.is_float())
        return scale(Op::Div, from.bits() < 32 ? Float(32) : Float(64), range_of(from).hi);
    if (from.is_float())
        return scale(Op::Mul, type.bits() < 32 ? from : Float(64), range_of(type).hi);
    if (from.bits() > type.bits()) {
        return scale(Op::Div, from, range_of(from).hi / range_of(type).hi);
    }
    return scale(Op::Mul, type, range_of(type).hi / range_of(from).hi);
}

Expr interpolate(const Use& use) {
    const std::vector<Expr> ends = in_one_type(use, {use.args[0], use.args[1]});
    const Type type = ends[0]->type;
    const Typed& given = use.args[2];
    const Expr weight =
        given.expr->type.is_float() ? beside(type, given, use.where) : stand_alone(given);
    if (weight->type.is_int()) {
        fail(use.where,
             "the weight of `lerp` must be a float or unsigned, not {}\n  cast it to one",
             weight->type.to_string());
    }
    if (type.is_float()) {
        const Expr part = rescale_weight(type, weight, use.where);
        const Expr rest = make(Op::Sub, type, {float_constant(type, 1), part});
        return make(Op::Add, type,
                    {make(Op::Mul, type, {ends[0], rest}), make(Op::Mul, type, {ends[1], part})});
    }
    if (type.is_bool()) {
        const Expr half = weight->type.is_float()
                              ? float_constant(weight->type, 0.5)
                              : int_constant(UInt(64), range_of(weight->type).hi / 2);
        const Expr is_past = binary_operator(">", {weight}, {half}, use.where);
        return make(Op::Select, type, {is_past, ends[1], ends[0]});
    }
    if (type.bits() == 64) {
        fail(use.where,
             "`lerp` takes integers of at most 32 bits, not {}\n  cast the values to f64",
             type.to_string());
    }
    return blend(ends[0], ends[1], rescale_weight(type.with_code(Type::UInt), weight, use.where));
}

constexpr size_t any_number = std::numeric_limits<size_t>::max();

struct Builtin {
    std::string_view name;
    Expr (*build)(const Use&) = real_function;
    Op op = Op::Math;
    size_t fewest_args = 1;
    size_t most_args = fewest_args;
};

constexpr Builtin builtins[] = {
    {"min", extremum, Op::Min, 2, any_number},
    {"max", extremum, Op::Max, 2, any_number},
    {"clamp", clamp, Op::Max, 3},
    {"select", select, Op::Select, 3, any_number},
    {"abs", magnitude, Op::Abs},
    {"likely", likely, Op::Likely},
    {"fma", fused_multiply_add, Op::Fma, 3},
    {"sqrt", real_function, Op::Sqrt},
    {"floor", real_function, Op::Floor},
    {"ceil", real_function, Op::Ceil},
    {"round", real_function, Op::Round},
    {"trunc", real_function, Op::Trunc},
    {"pow", power, Op::Math, 2},
    {"atan2", real_function, Op::Math, 2},
    {"mux", mux, Op::Select, 2, any_number},
    {"lerp", interpolate, Op::Add, 3},
    {"absd", absolute_difference, Op::Sub, 2},
    {"saturating_add", saturating_sum, Op::Add, 2},
    {"saturating_sub", saturating_sum, Op::Sub, 2},
    {"widening_add", widening, Op::Add, 2},
    {"widening_sub", widening, Op::Sub, 2},
    {"widening_mul", widening, Op::Mul, 2},
    {"halving_add", halving_sum, Op::Add, 2},
    {"halving_sub", halving_sum, Op::Sub, 2},
    {"rounding_halving_add", rounding_halving_sum, Op::Add, 2},
    {"rounding_shift_left", rounding_shift, Op::Shl, 2},
    {"rounding_shift_right", rounding_shift, Op::Shr, 2},
    {"mul_shift_right", multiply_and_shift<Rounding::down>, Op::Mul, 3},
    {"rounding_mul_shift_right", multiply_and_shift<Rounding::nearest>, Op::Mul, 3},
    {"hypot", hypotenuse, Op::Sqrt, 2},
    {"fract", fraction, Op::Trunc},
    {"is_nan", classify, Op::Ne},
    {"is_inf", classify, Op::Eq},
    {"is_finite", classify, Op::Lt},
    {"exp"},
    {"log"},
    {"sin"},
    {"cos"},
    {"tan"},
    {"asin"},
    {"acos"},
    {"atan"},
    {"sinh"},
    {"cosh"},
    {"tanh"},
};

}  // namespace

bool is_builtin(std::string_view name) {
    return std::ranges::find(builtins, name, &Builtin::name) != std::end(builtins);
}

Expr call_builtin(std::string_view name, std::span<const Typed> args, const SourceLocation& where) {
    const Builtin* found = std::ranges::find(builtins, name, &Builtin::name);
    ensure(found != std::end(builtins), "a front end calls only known functions");
    if (args.size() < found->fewest_args || args.size() > found->most_args) {
        fail(where, "`{}` takes {}{} argument{}, not {}", name,
             found->most_args == any_number ? "at least " : "", found->fewest_args,
             found->fewest_args == 1 ? "" : "s", args.size());
    }
    return found->build({name, found->op, args, where});
}

}  // namespace tilewright::core
