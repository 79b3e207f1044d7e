#pragma once

#include <unordered_set>

#include "support/error.h"
#include "text/scope.h"
#include "text/spelling.h"
#include "text/syntax.h"

namespace tilewright::core {

/// `.name(operands...)`, as written.
struct Link {
    Token name;
    std::vector<Syntax> operands;
};

/// Braces only group operands, and `TailStrategy::` and the like are dropped.
Link parse_link(Lexer& lexer);

/// The operands of one directive, read from left to right.
class LinkOperands {
public:
    /// `added` names the stages that the schedule adds. `usage` describes the operands in errors.
    LinkOperands(const Link& link, const Scope& scope, const std::unordered_set<Symbol>& added,
                 std::string_view usage)
        : link_(link), scope_(scope), added_(added), usage_(usage) {}

    size_t left() const { return link_.operands.size() - taken_; }
    bool at_name() const;
    /// Like `at_name`, but false of `inf`, `nan`, `true` and `false`.
    bool at_loop() const;
    /// Takes the next operand if it is `_`.
    bool accept_blank();

    /// `r` stands for `r.x` if it is a reduction domain of one dimension.
    Symbol loop();
    std::vector<Symbol> loops();
    Symbol stage();
    Symbol array();
    /// A stage, `stage.update(i)` or `stage.pure()`, and then a loop.
    Level level();
    /// The number of an update, as a definition.
    int update();
    Expr size(std::string_view role);
    Expr condition();
    Scalar constant(Type type);
    /// Of the type that it is written in.
    Expr typed_constant(std::string_view role);
    /// A string in quotes.
    std::string text(std::string_view role);

    template <typename T, size_t N>
    T word(const Keyword<T> (&words)[N], std::string_view role) {
        const Token& given = name(role);
        if (const auto meaning = meaning_of(words, given.text)) return *meaning;
        fail(scope_.where(given), "`{}` is not {}{}", given.name, role,
             suggest(given.name.str(), all_words(words)));
    }

    /// Refuses operands that are left.
    void finish() const;

private:
    const Syntax& take();
    const Token& name(std::string_view role);
    Symbol known(const Token& name, Scope::Kinds kinds) const;
    int definition(const Syntax& update) const;
    [[noreturn]] void refuse(const Token& at, std::string_view cause) const;

    const Link& link_;
    const Scope& scope_;
    const std::unordered_set<Symbol>& added_;
    std::string_view usage_;
    size_t taken_ = 0;
};

}  // namespace tilewright::core
