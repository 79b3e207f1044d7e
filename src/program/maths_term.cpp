#include "program/maths_term.h"

#include <cmath>

#include "program/rewrite_fold.h"
#include "support/error.h"
#include "support/overloaded.h"

namespace tilewright::core::maths {
namespace {

using Operands = std::initializer_list<Operand>;

/// The operand that gives bare numbers their type.
const Term& first_term(Operands operands) {
    for (const Operand& operand : operands) {
        if (const Term* term = std::get_if<Term>(&operand)) return *term;
    }
    bug("an operation needs a typed operand");
}

Term typed_like(const Term& model, const Operand& operand) {
    return std::visit(Overloaded{[](const Term& term) { return term; },
                                 [&](double value) { return model.number(value); }},
                      operand);
}

/// The result has the type of the operands, unless another is given.
Term build(Op op, Operands operands, std::optional<Type> type = std::nullopt) {
    const Term& model = first_term(operands);
    std::vector<Expr> args;
    for (const Operand& operand : operands) args.push_back(typed_like(model, operand).expr);
    return {fold_operation(make(op, type.value_or(model.expr->type), std::move(args))), model.fuse};
}

}  // namespace

Term Term::number(double value) const {
    const Type type = expr->type;
    if (type.is_float()) return {float_constant(type, value), fuse};
    return {int_constant(type, static_cast<Wide>(value)), fuse};
}

Term operator+(const Operand& a, const Operand& b) {
    return build(Op::Add, {a, b});
}
Term operator-(const Operand& a, const Operand& b) {
    return build(Op::Sub, {a, b});
}
Term operator*(const Operand& a, const Operand& b) {
    return build(Op::Mul, {a, b});
}
Term operator/(const Operand& a, const Operand& b) {
    return build(Op::Div, {a, b});
}
Term operator&(const Operand& a, const Operand& b) {
    return build(Op::And, {a, b});
}
Term operator|(const Operand& a, const Operand& b) {
    return build(Op::Or, {a, b});
}
Term operator^(const Operand& a, const Operand& b) {
    return build(Op::Xor, {a, b});
}
Term operator<<(const Term& a, int amount) {
    return build(Op::Shl, {a, amount});
}
Term operator>>(const Term& a, int amount) {
    return build(Op::Shr, {a, amount});
}
Term operator-(const Term& a) {
    return build(Op::Neg, {a});
}

Term operator<(const Operand& a, const Operand& b) {
    return build(Op::Lt, {a, b}, Bool());
}
Term equal(const Operand& a, const Operand& b) {
    return build(Op::Eq, {a, b}, Bool());
}
Term unequal(const Operand& a, const Operand& b) {
    return build(Op::Ne, {a, b}, Bool());
}

Term select(const Term& condition, const Operand& a, const Operand& b) {
    const Term model = first_term({a, b});
    const Expr chosen =
        make(Op::Select, model.expr->type,
             {condition.expr, typed_like(model, a).expr, typed_like(model, b).expr});
    return {fold_operation(chosen), model.fuse};
}

Term abs(const Term& x) {
    return build(Op::Abs, {x});
}
Term sqrt(const Term& x) {
    return build(Op::Sqrt, {x});
}
Term trunc(const Term& x) {
    return build(Op::Trunc, {x});
}

Term at_most(const Term& x, double limit) {
    return build(Op::Min, {limit, x});
}

Term at_least(const Term& x, double limit) {
    return build(Op::Max, {limit, x});
}

Term clamp_magnitude(const Term& x, double limit) {
    return at_least(at_most(x, limit), -limit);
}

Term multiply_add(const Operand& a, const Operand& b, const Operand& c) {
    return first_term({a, b}).fuse ? build(Op::Fma, {a, b, c}) : (a * b) + c;
}

Term polynomial(const Term& x, const Table& coefficients) {
    const std::vector<double>& all = x.pick(coefficients);
    Term sum = x.number(all.back());
    for (size_t i = all.size() - 1; i-- > 0;) sum = multiply_add(sum, x, all[i]);
    return sum;
}

Term bits_of(const Term& x) {
    return build(Op::Reinterpret, {x}, UInt(x.width()));
}

Term float_of(const Term& bits) {
    return build(Op::Reinterpret, {bits}, Float(bits.width()));
}

Term flip_sign(const Term& x, const Term& bits) {
    return float_of(bits_of(x) ^ (bits & bits_of(x.number(-0.0))));
}

double rounding_offset(const Term& x) {
    return std::ldexp(1.5, x.fraction_bits());
}

}  // namespace tilewright::core::maths
