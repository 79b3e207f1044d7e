// Builders that simplify as they go. An index built with them is in canonical affine form.
#pragma once

#include <span>

#include "ir/affine.h"
#include "ir/walk.h"

namespace tilewright::core {

/// An operation on operands that are simplified already.
Expr build(Op op, Type type, std::vector<Expr> args);
/// `e` with other operands, simplified. This is the rule for a simplifying `Rewriter`.
Expr rebuild(const Expr& e, std::vector<Expr> args);

Expr simplify(const Expr& e);
/// A rewriter that replaces variables all at once, and simplifies what that changes.
Rewriter substitution(ExprMap values);

/// Either side of an operator on indices.
struct IndexOperand : Expr {
    IndexOperand(const Expr& e) : Expr(e) {}
    IndexOperand(int64_t value) : Expr(index_constant(value)) {}
};

Expr operator+(const IndexOperand& a, const IndexOperand& b);
Expr operator-(const IndexOperand& a, const IndexOperand& b);
Expr operator*(const IndexOperand& a, const IndexOperand& b);
Expr operator/(const IndexOperand& a, const IndexOperand& b);
Expr operator%(const IndexOperand& a, const IndexOperand& b);
Expr min(const IndexOperand& a, const IndexOperand& b);
Expr max(const IndexOperand& a, const IndexOperand& b);
Expr less(const IndexOperand& a, const IndexOperand& b);
Expr at_most(const IndexOperand& a, const IndexOperand& b);
Expr equal(const IndexOperand& a, const IndexOperand& b);
Expr select(const Expr& condition, const IndexOperand& a, const IndexOperand& b);

Expr cast(Type type, const Expr& value);
Expr truth(bool value);
/// The conjunction; true when there are no conditions.
Expr all_of(const std::vector<Expr>& conditions);

/// One way to simplify a node whose operands are simplified. It gives nothing where it does not
/// apply.
struct Rule {
    const char* name;
    Expr (*apply)(const Expr& e);
};

/// In the order in which they are tried. The tests show that each fires and keeps values.
std::span<const Rule> simplifier_rules();

}  // namespace tilewright::core
