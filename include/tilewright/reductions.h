// Reductions within an expression. Each defines a Func of the operand's free variables, and reads
// it. Without `domain`, it runs over the one RDom that the operand uses.
#pragma once

#include <optional>

#include "tilewright/func.h"

namespace tilewright {

namespace detail {

/// A name for the Func, or an undefined Func to define.
struct ReductionTarget {
    ReductionTarget() = default;
    ReductionTarget(const char* text) : name(text) {}
    ReductionTarget(std::string text) : name(std::move(text)) {}
    ReductionTarget(const Func& stage) : func(stage) {}

    std::string name;
    std::optional<Func> func;
};

/// `function` is the name of one of those below, and `domain` may be undefined.
Tuple reduce(const std::string& function, const RDom& domain, const Operand& value,
             const ReductionTarget& target);

}  // namespace detail

Expr sum(const Operand& value, const detail::ReductionTarget& target = {});
Expr sum(const RDom& domain, const Operand& value, const detail::ReductionTarget& target = {});
Expr saturating_sum(const Operand& value, const detail::ReductionTarget& target = {});
Expr saturating_sum(const RDom& domain, const Operand& value,
                    const detail::ReductionTarget& target = {});
Expr product(const Operand& value, const detail::ReductionTarget& target = {});
Expr product(const RDom& domain, const Operand& value, const detail::ReductionTarget& target = {});
Expr minimum(const Operand& value, const detail::ReductionTarget& target = {});
Expr minimum(const RDom& domain, const Operand& value, const detail::ReductionTarget& target = {});
Expr maximum(const Operand& value, const detail::ReductionTarget& target = {});
Expr maximum(const RDom& domain, const Operand& value, const detail::ReductionTarget& target = {});

// The coordinates of the first best point, and then its value.
Tuple argmin(const Operand& value, const detail::ReductionTarget& target = {});
Tuple argmin(const RDom& domain, const Operand& value, const detail::ReductionTarget& target = {});
Tuple argmax(const Operand& value, const detail::ReductionTarget& target = {});
Tuple argmax(const RDom& domain, const Operand& value, const detail::ReductionTarget& target = {});

}  // namespace tilewright
