// Expressions that print, or that stop a pipeline. Parts of a message are joined by spaces.
#pragma once

#include "tilewright/expr.h"

namespace tilewright {

namespace detail {

/// Text, or a value to show.
struct MessagePart {
    MessagePart(const char* words) : text(words) {}
    MessagePart(std::string words) : text(std::move(words)) {}
    template <typename T, detail::If<detail::are_operands<T>> = 0>
    MessagePart(const T& shown) : is_value(true), value(Operand(shown)) {}

    std::string text;
    bool is_value = false;
    Operand value = Expr();
};

using Message = std::vector<MessagePart>;

Message message_of(const std::vector<Expr>& values);

/// Prints `parts` where `condition` holds, and gives the first of them.
Expr print_message(const Operand& condition, const Message& parts, const SourceLocation& where);
Expr require_message(const Operand& condition, const Operand& value, const Message& parts);

}  // namespace detail

/// `value`, which is printed with the rest on standard error each time that it is evaluated.
template <typename... Rest>
Expr print(const Operand& value, const Rest&... rest) {
    return detail::print_message(true, {value, detail::MessagePart(rest)...}, value.where());
}
inline Expr print(const std::vector<Expr>& values,
                  const SourceLocation& where = SourceLocation::current()) {
    return detail::print_message(true, detail::message_of(values), where);
}

template <typename... Rest>
Expr print_when(const Operand& condition, const Operand& value, const Rest&... rest) {
    return detail::print_message(condition, {value, detail::MessagePart(rest)...},
                                 condition.where());
}
inline Expr print_when(const Operand& condition, const std::vector<Expr>& values) {
    return detail::print_message(condition, detail::message_of(values), condition.where());
}

/// `value`. Where `condition` fails, the pipeline stops with an error that shows the rest.
template <typename... Rest>
Expr require(const Operand& condition, const Operand& value, const Rest&... rest) {
    return detail::require_message(condition, value, {detail::MessagePart(rest)...});
}

}  // namespace tilewright
