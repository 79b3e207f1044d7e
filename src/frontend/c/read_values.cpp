#include "frontend/c/reader.h"
#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

/// They have no effect but on errno and the float flags. Each also has a form for float.
constexpr std::string_view pure_functions[] = {
    "acos", "acosh", "asin",      "asinh", "atan",  "atan2", "atanh",     "cbrt",  "copysign",
    "cos",  "cosh",  "erf",       "erfc",  "exp",   "exp2",  "expm1",     "fdim",  "fma",
    "fmod", "hypot", "log",       "log10", "log1p", "log2",  "nearbyint", "pow",   "remainder",
    "rint", "round", "nextafter", "sin",   "sinh",  "tan",   "tanh",      "tgamma"};

constexpr std::pair<std::string_view, Op> function_operations[] = {{"sqrt", Op::Sqrt},
                                                                   {"fabs", Op::Abs},
                                                                   {"floor", Op::Floor},
                                                                   {"ceil", Op::Ceil},
                                                                   {"trunc", Op::Trunc}};

constexpr std::pair<std::string_view, Op> plain_operators[] = {
    {"+", Op::Add}, {"-", Op::Sub}, {"*", Op::Mul}, {"/", Op::Div},  {"%", Op::Mod},
    {"&", Op::And}, {"|", Op::Or},  {"^", Op::Xor}, {"<<", Op::Shl}, {">>", Op::Shr}};

Type promoted(Type type) {
    return type.is_float() || type.bits() >= 32 ? type : Int(32);
}

Type common_type(Type a, Type b) {
    if (a.is_float() != b.is_float()) return a.is_float() ? a : b;
    if (a.bits() != b.bits()) return a.bits() > b.bits() ? a : b;
    return a.is_uint() ? a : b;
}

Expr zero_like(const Expr& e) {
    return int_constant(e->type, 0);
}

Expr choose(const Expr& condition, const Expr& a, const Expr& b) {
    return build(Op::Select, a->type, {condition, a, b});
}

/// Rounds towards 0, where the IR's division is Euclidean.
Expr truncated_quotient(const Expr& a, const Expr& b) {
    const Type type = a->type;
    if (b->range.lo > 0) {
        const Expr bias = choose(comparison("<", a, zero_like(a)),
                                 arithmetic("-", b, int_constant(type, 1)), zero_like(a));
        return build(Op::Div, type, {arithmetic("+", a, bias), b});
    }
    const Type wide = type.with_code(Type::UInt);
    const Expr size =
        cast(type, build(Op::Div, wide, {build(Op::Abs, wide, {a}), build(Op::Abs, wide, {b})}));
    return choose(comparison("<", arithmetic("^", a, b), zero_like(a)),
                  arithmetic("-", zero_like(a), size), size);
}

}  // namespace

Expr arithmetic(std::string_view op, const Expr& a, const Expr& b) {
    const Type type = a->type;
    const Op operation =
        std::ranges::find(plain_operators, op, &std::pair<std::string_view, Op>::first)->second;
    if ((operation == Op::Div || operation == Op::Mod) && type.is_int() &&
        (a->range.lo < 0 || b->range.lo < 0)) {
        const Expr quotient = truncated_quotient(a, b);
        return operation == Op::Div ? quotient : arithmetic("-", a, arithmetic("*", quotient, b));
    }
    const bool shifts = operation == Op::Shl || operation == Op::Shr;
    return build(operation, type, {a, cast(shifts ? type.with_code(Type::UInt) : type, b)});
}

Expr compound(std::string_view op, const Expr& a, const Expr& b) {
    const bool shifts = op == "<<" || op == ">>";
    const Type type =
        shifts ? promoted(a->type) : common_type(promoted(a->type), promoted(b->type));
    return arithmetic(op, cast(type, a), shifts ? b : cast(type, b));
}

Expr comparison(std::string_view op, const Expr& a, const Expr& b) {
    if (op == "<" || op == "<=") return build(op == "<" ? Op::Lt : Op::Le, Bool(), {a, b});
    if (op == ">" || op == ">=") return build(op == ">" ? Op::Lt : Op::Le, Bool(), {b, a});
    if (op == "==" || op == "!=") return build(op == "==" ? Op::Eq : Op::Ne, Bool(), {a, b});
    return {};
}

Expr Reader::value(const Syntax& e) {
    if (e.kind == Syntax::other) refuse(e, "it has {}", e.text);
    if (e.kind == Syntax::call) return call_value(e);
    if (e.type.is_volatile) refuse(e, "{} is volatile", quoted(e));
    if (e.type.kind != CType::arithmetic)
        refuse(e, "it computes with the type `{}`", e.type.spelling);
    const Type type = e.type.number;
    switch (e.kind) {
    case Syntax::literal: return constant(e.value);
    case Syntax::conversion: return cast(type, value(e[0]));
    case Syntax::name:
        if (counters_.contains(e.variable))
            return cast(type, bindings_.indices.at(e.variable).value);
        if (changed_.contains(e.variable)) break;
        return cast(type, invariant(e, e.type.is_integer() && type.bits() < 64));
    case Syntax::unary: {
        if (e.text == "*") break;
        if (e.text == "!") return cast(type, truth_of(e));
        Expr operand = value(e[0]);
        if (e.text == "~") return build(Op::Not, type, {operand});
        if (e.text == "+" || e.text == "__extension__") return operand;
        if (e.text != "-") refuse(e, "it has the operator `{}`", e.text);
        return type.is_float() ? build(Op::Neg, type, {operand})
                               : arithmetic("-", zero_like(operand), operand);
    }
    case Syntax::binary: {
        if (e.text == ",") refuse(e, "it has a comma within an expression");
        if (std::ranges::count(plain_operators, e.text, &std::pair<std::string_view, Op>::first) ==
            0)
            return cast(type, truth_of(e));
        const Expr left = value(e[0]);
        return arithmetic(e.text, left, value(e[1]));
    }
    case Syntax::ternary: return ternary_value(e);
    case Syntax::subscript:
    case Syntax::member: break;
    default: refuse(e, "it changes {} within an expression", quoted(e[0]));
    }
    return access(e, place(e), false);
}

std::optional<bool> Reader::outcome_of(const Syntax& test) {
    const std::optional<Index> holds = try_condition(test);
    if (!holds) return std::nullopt;
    const bool is_true = narrowed(negation(holds->value)).points.is_empty();
    if (!is_true && !narrowed(holds->value).points.is_empty()) return std::nullopt;
    assume(*holds);
    return is_true;
}

Expr Reader::truth_of(const Syntax& e) {
    if (e.is(Syntax::unary, "!")) return negation(truth_of(e[0]));
    if (e.is(Syntax::binary, "&&") || e.is(Syntax::binary, "||")) {
        const bool is_and = e.text == "&&";
        if (const std::optional<bool> outcome = outcome_of(e[0]))
            return *outcome == is_and ? truth_of(e[1]) : truth(*outcome);
        const Expr left = truth_of(e[0]);
        const Scoped unsure(doubt_, doubt_ + 1);
        return build(is_and ? Op::And : Op::Or, Bool(), {left, truth_of(e[1])});
    }
    if (e.kind == Syntax::binary && comparison(e.text, truth(true), truth(true))) {
        const Expr left = value(e[0]);
        return comparison(e.text, left, value(e[1]));
    }
    const Expr number = value(e);
    return number->type.is_bool() ? number : comparison("!=", number, zero_like(number));
}

void Reader::join_sides(size_t first, size_t second) {
    const std::span<Access> all = draft_.accesses;
    const int inner = doubt_ + 1;
    std::vector<Access*> sure;
    for (Access& a : all.subspan(first, second - first)) {
        for (Access& b : all.subspan(second)) {
            if (a.doubt == inner && b.doubt == inner && a.object == b.object &&
                a.writes == b.writes && a.coordinates == b.coordinates &&
                a.domain.points.is_within(b.domain.points))
                sure.push_back(&a);
        }
    }
    for (Access* one : sure) one->doubt = doubt_;
}

Expr Reader::ternary_value(const Syntax& e) {
    if (const std::optional<bool> outcome = outcome_of(e[0])) return value(e[*outcome ? 1 : 2]);
    const Expr test = truth_of(e[0]);
    const auto side = [&](size_t i) {
        const Scoped unsure(doubt_, doubt_ + 1);
        return value(e[i]);
    };
    const size_t start = draft_.accesses.size();
    const Expr a = side(1);
    const size_t middle = draft_.accesses.size();
    const Expr b = side(2);
    join_sides(start, middle);
    return choose(test, a, b);
}

Expr Reader::call_value(const Syntax& e) {
    std::string_view name = e.text;
    if (name.starts_with("__builtin_")) name.remove_prefix(std::string_view("__builtin_").size());
    const Type type = e.type.number;
    std::string_view stem = name;
    if (type == Float(32) && stem.ends_with('f')) stem.remove_suffix(1);
    const auto* operation =
        std::ranges::find(function_operations, stem, &std::pair<std::string_view, Op>::first);
    const bool is_magnitude = stem == "abs" || stem == "labs" || stem == "llabs";
    const bool is_extremum = stem == "fmin" || stem == "fmax";
    const bool is_known = is_magnitude || is_extremum ||
                          operation != std::end(function_operations) ||
                          std::ranges::count(pure_functions, stem) > 0;
    const auto has_own_type = [&](const Syntax& part) {
        return part.type.spelling == e.type.spelling;
    };
    if (!e.is_external || !is_known || e.type.kind != CType::arithmetic ||
        type.is_float() == is_magnitude || e.parts.size() < (is_extremum ? 2 : 1) ||
        !std::ranges::all_of(e.parts, has_own_type))
        refuse(e, "it calls `{}`, which is not one of the maths functions", e.text);

    std::vector<Expr> args;
    args.reserve(e.parts.size());
    for (const Syntax& part : e.parts) args.push_back(value(part));
    if (is_magnitude) return cast(type, build(Op::Abs, type.with_code(Type::UInt), {args[0]}));
    if (is_extremum) {
        // These pass over a NaN on either side.
        const Expr plain = build(stem == "fmin" ? Op::Min : Op::Max, type, {args[0], args[1]});
        return choose(comparison("==", args[1], args[1]), plain, args[0]);
    }
    if (operation != std::end(function_operations))
        return build(operation->second, type, {args[0]});
    return named(Op::Math, type, Symbol(name), std::move(args));
}

}  // namespace tilewright::core::nests
