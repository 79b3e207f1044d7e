#pragma once

#include <initializer_list>
#include <unordered_map>
#include <unordered_set>

#include "program/program.h"
#include "text/syntax.h"

namespace tilewright::core {

/// A name declared in backticks is used in backticks, and so never hides a word of the language.
inline bool refers_to(const Token& use, const Token& declaration) {
    return use.name == declaration.name &&
           (use.kind == Token::quoted || declaration.kind == Token::word);
}

struct Declaration {
    enum Kind : uint8_t { input, parameter, stage, domain };

    Kind kind = input;
    /// Into the list of that kind.
    size_t index = 0;
    Token name;
};

/// `rdom name(...) where conditions...`
struct DeclaredDomain {
    Token name;
    std::vector<ReductionAxis> axes;
    /// These may use the axes of a definition, so they are built for each that uses the domain.
    std::vector<Syntax> conditions;
};

/// The inputs, parameters, stages and domains of one file, by name.
class Scope {
public:
    using Kinds = std::initializer_list<Declaration::Kind>;

    explicit Scope(std::string file) : file_(std::move(file)) {}

    /// Refuses a name that is taken.
    void declare(const Declaration& declaration);
    /// Null if `use` is not the name of one of these kinds.
    const Declaration* find(const Token& use, Kinds kinds) const;
    const Declaration& require(const Token& use, Kinds kinds) const;
    /// An input or an output.
    const Declaration& require_buffer(const Token& use) const;
    bool is_taken(Symbol name) const { return names_.contains(name); }
    /// Says that `use` is not `wanted`, and what it is or might be: one of `kinds`, or of `others`.
    [[noreturn]] void refuse(const Token& use, std::string_view wanted, Kinds kinds,
                             std::vector<std::string> others = {}) const;

    const Array& array(const Declaration& declaration) const;
    Array& array(const Declaration& declaration);
    std::vector<Type> types(const Declaration& declaration) const;

    /// Gives a domain its next dimension, without ends so far.
    ReductionAxis& add_axis(size_t domain);
    const DeclaredDomain* find_domain(const Token& use) const;
    /// The domain that has this variable, or null.
    const DeclaredDomain* domain_with(Symbol variable) const;

    SourceLocation where(const Token& token) const { return {file_, token.line, token.column}; }

    /// In the order of the file. A stage has no type or value until it is built.
    Program program;
    std::vector<DeclaredDomain> domains;

private:
    std::string file_;
    std::unordered_map<Symbol, Declaration> names_;
    std::unordered_map<Symbol, size_t> domain_of_variable_;
};

}  // namespace tilewright::core
