// Funcs of one expression, and the values of expressions.
#pragma once

#include "tilewright/func.h"

namespace tilewright {

namespace detail {

/// `axes_and_value` are Vars, and then the value.
Func lambda_of(const std::vector<Operand>& axes_and_value);
/// A buffer of no dimensions for each component, which must have these types.
Realization evaluate_as(const Tuple& values, const std::vector<Type>& types,
                        const SourceLocation& where);

}  // namespace detail

/// `lambda(x, y, x + y)`. Implicit Vars in the value become further axes.
template <typename... Rest>
Func lambda(const Operand& first, const Rest&... rest) {
    return detail::lambda_of({first, Operand(rest)...});
}

/// The value of an expression of type `T` that has no Vars.
template <typename T>
T evaluate(const Operand& value) {
    return Buffer<T>(detail::evaluate_as(Tuple(value.expr()), {type_of<T>()}, value.where()))();
}
template <typename T>
T evaluate_may_gpu(const Operand& value) {
    return evaluate<T>(value);
}

/// Stores each component through a pointer.
template <typename First, typename... Rest>
void evaluate(const detail::Located<Tuple>& values, First* first, Rest*... rest) {
    const Realization result =
        detail::evaluate_as(values.value, {type_of<First>(), type_of<Rest>()...}, values.where);
    size_t i = 0;
    *first = Buffer<First>(result[i])();
    ((*rest = Buffer<Rest>(result[++i])()), ...);
}

}  // namespace tilewright
