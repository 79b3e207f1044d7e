#include "tilewright/messages.h"

#include "frontend/api/expressions.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

Expr with_effect(core::Op op, const Operand& condition, const Operand& value,
                 const Message& message, const SourceLocation& where) {
    std::vector<Operand> operands = {condition, value};
    std::vector<core::MessagePart> parts;
    for (const MessagePart& part : message) {
        if (part.is_value) {
            parts.emplace_back(core::stand_alone(unwrap(part.value, where)));
            operands.push_back(part.value);
        } else {
            parts.emplace_back(part.text);
        }
    }
    const core::Expr result = core::stand_alone(unwrap(value, where));
    const core::Expr holds = as_condition(condition, "a condition", where);
    return wrap(core::effect(op, result, holds, parts, where), operands, where);
}

}  // namespace

Message message_of(const std::vector<Expr>& values) {
    return {values.begin(), values.end()};
}

Expr print_message(const Operand& condition, const Message& parts, const SourceLocation& where) {
    if (parts.empty() || !parts[0].is_value) {
        core::fail(where, "print needs a value first, which it gives back");
    }
    return with_effect(core::Op::Print, condition, parts[0].value, parts, where);
}

Expr require_message(const Operand& condition, const Operand& value, const Message& parts) {
    return with_effect(core::Op::Require, condition, value, parts, condition.where());
}

}  // namespace tilewright::detail
