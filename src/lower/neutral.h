// Values that leave a reduction as it is.
#pragma once

#include "ir/walk.h"

namespace tilewright::core {

struct Operand {
    Expr read;
    /// Whether it costs nothing to give it a value.
    bool is_free = false;
};

struct NeutralValues {
    /// By read. One that is absent may hold any of its real elements.
    ExprMap values;
    /// False where they would still replace a NaN that the reduction holds.
    bool keeps_every_bit = true;
};

/// Constants for `operands`, such that `target = value` changes nothing where all those that move
/// with any one of `axes` hold theirs. With `given`, a number, that is the only candidate.
///
///   sum = sum + a(k) * b(k)      a(k): -0.0, b(k): 0.0
///   top = max(a(k), top)         a(k): -inf
std::optional<NeutralValues> find_neutral_values(const Expr& target, const Expr& value,
                                                 const std::vector<Operand>& operands,
                                                 const std::vector<Expr>& axes, const Expr& given);

}  // namespace tilewright::core
