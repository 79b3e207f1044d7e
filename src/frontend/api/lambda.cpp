#include "tilewright/lambda.h"

#include <algorithm>

#include "frontend/api/expressions.h"
#include "support/error.h"

namespace tilewright::detail {

Func lambda_of(const std::vector<Operand>& axes_and_value) {
    const SourceLocation where = axes_and_value.front().where();
    std::vector<Operand> axes(axes_and_value.begin(), axes_and_value.end() - 1);
    const auto is_placeholder = [](const Operand& axis) { return axis.expr().same_as(_); };
    if (std::ranges::none_of(axes, is_placeholder)) axes.emplace_back(_);
    Func func = Access::func(std::make_shared<FuncState>("", "lambda", where));
    func.at(std::move(axes), where) = axes_and_value.back();
    return func;
}

Realization evaluate_as(const Tuple& values, const std::vector<Type>& types,
                        const SourceLocation& where) {
    const Func func(types, 0, "evaluate", where);
    func(where) = values;
    // Compiling would take far longer, and give the same bits.
    return func.interpret({}, get_jit_target_from_environment(), where);
}

}  // namespace tilewright::detail
