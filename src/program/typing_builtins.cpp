#include <algorithm>
#include <limits>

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

/// The values of a select, in one type. Only bare numbers and i32 constants change theirs.
std::vector<Expr> select_values(const Use& use) {
    std::vector<Typed> given;
    for (size_t i = 1; i < use.args.size(); i += 2) given.push_back(use.args[i]);
    given.push_back(use.args.back());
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
                 "the values of `select` must have one type, but are {} and {}\n"
                 "  cast one to the type of the other",
                 model->type.to_string(), values.back()->type.to_string());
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
    const std::vector<Expr> values = select_values(use);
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
