#pragma once

#include "ir/expr.h"

namespace tilewright::core {

/// The value of an operation whose operands are all constants, or else `e`. `Likely` stays, since
/// it marks a side of a select.
inline Expr fold_operation(const Expr& e) {
    const bool foldable = e->op >= Op::Cast && e->op <= Op::Trunc && e->op != Op::Likely;
    if (!foldable || !std::ranges::all_of(e->args, is_const)) return e;
    std::vector<Scalar> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) operands.push_back(arg->value());
    return constant(apply(e->op, e->type, operands));
}

}  // namespace tilewright::core
