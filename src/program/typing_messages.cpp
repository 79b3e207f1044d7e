// The messages of `Require` and `Print`.
#include <fmt/format.h>

#include "program/typing.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

std::string with_braces_doubled(std::string_view text) {
    std::string escaped;
    for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
    return escaped;
}

/// The text before, between and after the values.
std::vector<std::string> texts_of(std::string_view message) {
    std::vector<std::string> texts(1);
    for (size_t i = 0; i < message.size(); ++i) {
        if (message.substr(i, 2) == "{}") {
            texts.emplace_back();
        } else {
            texts.back() += message[i];
        }
        if (message[i] == '{' || message[i] == '}') ++i;
    }
    return texts;
}

}  // namespace

Expr effect(Op op, const Expr& value, const Expr& condition, std::span<const MessagePart> parts,
            const SourceLocation& where) {
    if (!condition->type.is_bool()) {
        fail(where, "the condition of `{}` is {}, not bool\n  compare it with 0",
             op == Op::Require ? "require" : "print_when", condition->type.to_string());
    }
    std::vector<Expr> args = {value, condition};
    std::vector<std::string> words;
    for (const MessagePart& part : parts) {
        const Expr* shown = std::get_if<Expr>(&part);
        if (shown) args.push_back(*shown);
        words.push_back(shown ? "{}" : with_braces_doubled(std::get<std::string>(part)));
    }
    return named(op, value->type, Symbol(fmt::format("{}", fmt::join(words, " "))),
                 std::move(args));
}

std::vector<MessagePart> message_parts(const Expr& effect) {
    const std::vector<std::string> texts = texts_of(effect->name.str());
    std::vector<MessagePart> parts;
    for (size_t i = 0; i < texts.size(); ++i) {
        // One space stands between a text and each value beside it.
        const size_t before = i > 0 ? 1 : 0;
        const size_t after = i + 1 < texts.size() ? 1 : 0;
        if (!texts[i].empty() && texts[i].size() >= before + after) {
            parts.emplace_back(texts[i].substr(before, texts[i].size() - before - after));
        }
        if (after != 0) parts.emplace_back(effect[i + 2]);
    }
    return parts;
}

std::string format_message(Symbol message, std::span<const Scalar> values) {
    const std::vector<std::string> texts = texts_of(message.str());
    ensure(texts.size() == values.size() + 1, "a message has a place for each value");
    std::string line = texts.front();
    for (size_t i = 0; i < values.size(); ++i) {
        const Scalar& value = values[i];
        line += value.type.is_float() ? fmt::format("{:f}", value.as_double()) : value.to_string();
        line += texts[i + 1];
    }
    return line;
}

}  // namespace tilewright::core
