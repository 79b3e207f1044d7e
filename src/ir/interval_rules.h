// The rules behind `IntervalAnalysis`. Each takes a node and the intervals of its operands.
#pragma once

#include <span>

#include "ir/interval.h"

namespace tilewright::core {

/// What holds of `e` whatever its operands are.
Interval any_value(const Expr& e);
/// A value that does not vary.
Interval exactly(const Expr& e);

/// Cuts an integer's interval to its node's range, from which `integer_interval` concludes that
/// arithmetic on the ends cannot overflow.
Interval within_range(const Expr& e, Interval bounds);

Interval integer_interval(const Expr& e, std::span<const Interval> operands);
Interval float_interval(const Expr& e, std::span<const Interval> operands);
/// `e` is a cast from a float to an integer.
Interval truncated_interval(const Expr& e, const Interval& operand);

}  // namespace tilewright::core
