#pragma once

#include <initializer_list>
#include <unordered_map>

#include "program/program.h"
#include "text/lexer.h"

namespace tilewright::core {

/// A name declared in backticks is used in backticks, and so never hides a word of the language.
inline bool refers_to(const Token& use, const Token& declaration) {
    return use.name == declaration.name &&
           (use.kind == Token::quoted || declaration.kind == Token::word);
}

struct Declaration {
    enum Kind : uint8_t { input, parameter, stage };

    Kind kind = input;
    /// Into the program's list of that kind.
    size_t index = 0;
    Token name;
};

/// The inputs, parameters and stages of one file, by name.
class Scope {
public:
    using Kinds = std::initializer_list<Declaration::Kind>;

    explicit Scope(std::string file) : file_(std::move(file)) {}

    /// Refuses a name that is taken.
    void declare(const Declaration& declaration);
    /// Null if `use` is not the name of one of these kinds.
    const Declaration* find(const Token& use, Kinds kinds) const;
    const Declaration& require(const Token& use, Kinds kinds) const;
    /// Says that `use` is not `wanted`, and what it is or might be: one of `kinds`, or of `others`.
    [[noreturn]] void refuse(const Token& use, std::string_view wanted, Kinds kinds,
                             std::vector<std::string> others = {}) const;

    const Array& array(const Declaration& declaration) const;
    SourceLocation where(const Token& token) const { return {file_, token.line, token.column}; }

    /// In the order of the file. A stage has no type or value until it is built.
    Program program;

private:
    std::string file_;
    std::unordered_map<Symbol, Declaration> names_;
};

}  // namespace tilewright::core
