#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "program/typing_promotion.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// One use of a binary operator.
struct OperatorUse {
    std::string_view sign;
    Op op;
    const Typed& a;
    const Typed& b;
    const SourceLocation& where;
};

[[noreturn]] void refuse(const OperatorUse& use, std::string_view need, std::string_view way_out) {
    fail(use.where, "`{}` needs {}, not {} and {}\n  {}", use.sign, need,
         stand_alone(use.a)->type.to_string(), stand_alone(use.b)->type.to_string(), way_out);
}

Expr arithmetic(const OperatorUse& use) {
    const auto [a, b] = promote_numbers(use.sign, use.a, use.b, use.where);
    const Type type = a->type;
    if (use.op != Op::Mod || !type.is_float()) return make(use.op, type, {a, b});
    const Typed ratio{make(Op::Div, type, {a, b})};
    const Expr quotient = convert(type, call_builtin("floor", {&ratio, 1}, use.where), use.where);
    return make(Op::Sub, type, {a, make(Op::Mul, type, {b, quotient})});
}

Expr equality(const OperatorUse& use) {
    const auto [a, b] = promote(use.a, use.b, use.where);
    return make(use.op, Bool(), {a, b});
}

Expr less(const OperatorUse& use) {
    const auto [a, b] = promote_numbers(use.sign, use.a, use.b, use.where);
    return make(use.op, Bool(), {a, b});
}

Expr greater(const OperatorUse& use) {
    return less({use.sign, use.op, use.b, use.a, use.where});
}

Expr logical(const OperatorUse& use) {
    if (!use.a.expr->type.is_bool() || !use.b.expr->type.is_bool()) {
        refuse(use, "two bools", "compare a number with 0 to make a bool");
    }
    return make(use.op, Bool(), {use.a.expr, use.b.expr});
}

Expr bitwise(const OperatorUse& use) {
    if (use.a.expr->type.is_float() || use.b.expr->type.is_float()) {
        refuse(use, "integers", "cast the float to an integer type");
    }
    const OperandPair given = resolve_literals(use.a, use.b, use.where);
    if (given.a->type.code() != given.b->type.code()) {
        refuse(use, "two signed or two unsigned integers", "cast one to the type of the other");
    }
    const auto [a, b] = promote({given.a}, {given.b}, use.where);
    return make(use.op, a->type, {a, b});
}

Expr shift(const OperatorUse& use) {
    for (const Type type : {use.a.expr->type, use.b.expr->type}) {
        if (type.is_float() || type.is_bool()) refuse(use, "integers", "cast to an integer type");
    }
    const Expr value = stand_alone(use.a);
    const bool reversed = use.b.expr->range.lo < 0;
    const Expr amount =
        beside(reversed ? value->type.with_code(Type::Int) : value->type, use.b, use.where);
    const int bits = std::max(value->type.bits(), amount->type.bits());
    const auto widen = [&](const Expr& e) {
        return convert(e->type.with_bits(bits), e, use.where);
    };
    return make(use.op, value->type.with_bits(bits), {widen(value), widen(amount)});
}

struct Operator {
    std::string_view sign;
    Op op;
    Expr (*build)(const OperatorUse&);
};

constexpr Operator operators[] = {
    {"+", Op::Add, arithmetic}, {"-", Op::Sub, arithmetic}, {"*", Op::Mul, arithmetic},
    {"/", Op::Div, arithmetic}, {"%", Op::Mod, arithmetic}, {"==", Op::Eq, equality},
    {"!=", Op::Ne, equality},   {"<", Op::Lt, less},        {"<=", Op::Le, less},
    {">", Op::Lt, greater},     {">=", Op::Le, greater},    {"&&", Op::And, logical},
    {"||", Op::Or, logical},    {"&", Op::And, bitwise},    {"|", Op::Or, bitwise},
    {"^", Op::Xor, bitwise},    {"<<", Op::Shl, shift},     {">>", Op::Shr, shift},
};

Expr negate(const Expr& a) {
    const Type type = a->type;
    if (!type.is_float()) {
        return is_const(a) ? int_constant(type, -a->value().as_int())
                           : make(Op::Sub, type, {int_constant(type, 0), a});
    }
    return is_const(a) ? constant(apply(Op::Neg, type, std::array{a->value()}))
                       : make(Op::Neg, type, {a});
}

}  // namespace

Expr binary_operator(std::string_view sign, const Typed& a, const Typed& b,
                     const SourceLocation& where) {
    const Operator* found = std::ranges::find(operators, sign, &Operator::sign);
    ensure(found != std::end(operators), "a front end passes only known operators");
    return found->build({sign, found->op, a, b, where});
}

Expr unary_operator(std::string_view sign, const Typed& a, const SourceLocation& where) {
    const Expr value = stand_alone(a);
    const Type type = value->type;
    if (sign == "-") {
        if (type.is_bool()) fail(where, "`-` needs a number, not bool\n  `!` negates a bool");
        return negate(value);
    }
    ensure(sign == "!" || sign == "~", "a front end passes only known operators");
    if (sign == "!" && !type.is_bool()) {
        fail(where, "`!` needs a bool, not {}\n  compare the number with 0", type.to_string());
    }
    if (type.is_float()) {
        fail(where, "`~` needs an integer, not {}\n  cast it to an integer type", type.to_string());
    }
    return make(Op::Not, type, {value});
}

}  // namespace tilewright::core
