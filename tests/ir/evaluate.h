#pragma once

#include <gmock/gmock.h>

#include "ir/simplify.h"

namespace tilewright::core {

inline void PrintTo(const Expr& e, std::ostream* out) {
    *out << (e ? to_string(e) : "nothing");
}

/// Starts with the values of the variables, and remembers those of other nodes.
using Values = std::unordered_map<Expr, Scalar>;

/// Uses no simplifier.
inline Scalar evaluate(const Expr& e, Values& values) {
    if (is_const(e)) return e->value();
    if (e->args.empty() || values.contains(e)) return values.at(e);
    if (is_effect(e)) return evaluate(e[0], values);
    std::vector<Scalar> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) operands.push_back(evaluate(arg, values));
    return values[e] = apply(e->op, e->type, operands);
}

}  // namespace tilewright::core
