#include <algorithm>

#include "program/fixed_point.h"
#include "program/typing_builtins.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using Use = BuiltinUse;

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
    if (type.is_bool()) fail(use.where, "`{}` needs a number, not bool", use.name);
    const auto limit = [&](const Typed& given) {
        if (const auto converted = convert_losslessly(type, given)) return *converted;
        fail(use.where,
             "the limit `{}` of `{}` is {}, and does not fit {}, the type of the value\n"
             "  cast the value or the limit",
             to_string(given.expr), use.name, stand_alone(given)->type.to_string(),
             type.to_string());
    };
    const Expr lo = limit(use.args[1]);
    return make(Op::Max, type, {make(Op::Min, type, {value, limit(use.args[2])}), lo});
}

/// Values to choose between, in one type. Only bare numbers and i32 constants change theirs.
std::vector<Expr> in_one_type(const Use& use, std::vector<Typed> given) {
    for (Typed& value : given) value = adaptable(value);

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
        return scale(Op::Mul, type.bits() < 32 && from.bits() < 64 ? Float(32) : Float(64),
                     range_of(type).hi);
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

Expr marked_strict(const Use& use) {
    const Expr value = stand_alone(use.args[0]);
    return named(Op::Math, value->type, Symbol(use.name), {value});
}

template <Type::Code Code>
Expr random_number(const Use& use) {
    std::vector<Expr> args = {stand_alone(use.args[0])};
    if (!is_const(args[0]) || args[0]->type != Int(32)) {
        fail(use.where, "the tag of `{}` must be an i32 constant", use.name);
    }
    if (use.args.size() > 1) args.push_back(stand_alone(use.args[1]));
    const Type seed = args.back()->type;
    if (seed.is_float() || seed.bits() > 32) {
        fail(use.where,
             "the seed of `{}` is {}, but must be an integer of at most 32 bits\n  cast it to i32",
             use.name, seed.to_string());
    }
    return named(Op::Math, Type(Code, 32), Symbol(use.name), std::move(args));
}

constexpr Builtin builtins[] = {
    {"min", extremum, Op::Min, 2, any_number},
    {"max", extremum, Op::Max, 2, any_number},
    {"clamp", clamp, Op::Max, 3},
    {"unsafe_promise_clamped", clamp, Op::Max, 3},
    {"select", select, Op::Select, 3, any_number},
    {"mux", mux, Op::Select, 2, any_number},
    {"abs", magnitude, Op::Abs},
    {"likely", likely, Op::Likely},
    {"likely_if_innermost", likely, Op::Likely},
    {"lerp", interpolate, Op::Add, 3},
    {"strict_float", marked_strict},
    {"random_float", random_number<Type::Float>, Op::Math, 1, 2},
    {"random_int", random_number<Type::Int>, Op::Math, 1, 2},
    {"random_uint", random_number<Type::UInt>, Op::Math, 1, 2},
};

const Builtin* find_builtin(std::string_view name) {
    for (const auto family :
         {std::span<const Builtin>(builtins), float_builtins(), integer_builtins()}) {
        const auto found = std::ranges::find(family, name, &Builtin::name);
        if (found != family.end()) return &*found;
    }
    return nullptr;
}

}  // namespace

bool is_builtin(std::string_view name) {
    return find_builtin(name) != nullptr;
}

Expr call_builtin(std::string_view name, std::span<const Typed> args, const SourceLocation& where) {
    const Builtin* found = find_builtin(name);
    ensure(found != nullptr, "a front end calls only known functions");
    if (args.size() > found->most_args && found->most_args > found->fewest_args) {
        fail(where, "`{}` takes at most {} arguments, not {}", name, found->most_args, args.size());
    }
    if (args.size() < found->fewest_args || args.size() > found->most_args) {
        fail(where, "`{}` takes {}{} argument{}, not {}", name,
             found->most_args > found->fewest_args ? "at least " : "", found->fewest_args,
             found->fewest_args == 1 ? "" : "s", args.size());
    }
    return found->build({name, found->op, args, where});
}

}  // namespace tilewright::core
