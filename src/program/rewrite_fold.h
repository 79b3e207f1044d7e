// What the rewrites share.
#pragma once

#include "ir/walk.h"
#include "program/program.h"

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

/// Rewrites an update's coordinates, value and conditions.
template <typename Rewrite>
void rewrite_parts(Update& update, Rewrite& rewrite) {
    for (Expr& coordinate : update.coordinates) coordinate = rewrite(coordinate);
    update.value = rewrite(update.value);
    for (Expr& condition : update.conditions) condition = rewrite(condition);
}

}  // namespace tilewright::core
