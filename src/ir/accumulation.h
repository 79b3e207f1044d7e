#pragma once

#include "ir/expr.h"

namespace tilewright::core {

/// Whether `e` reads an element of the array, and not just its shape.
bool reads_array(const Expr& e, Symbol array);

/// `element op term`, where `term` does not read the element's array.
struct Accumulation {
    /// `Add`, `Sub`, `Mul`, `Min`, `Max`, `And`, `Or` or `Xor`.
    Op op = Op::Add;
    Expr term;
};

/// `value` in that form, for code that may already regroup it. A fused multiply-add comes apart.
std::optional<Accumulation> as_accumulation(const Expr& element, const Expr& value);

/// The constant term that leaves every element as it is, for an `op` of an `Accumulation`.
Expr identity_element(Op op, Type type);

}  // namespace tilewright::core
