// The stack machine that turns syntax into typed expressions.
#pragma once

#include <span>

#include "program/boundary.h"
#include "program/typing.h"
#include "text/number.h"
#include "text/scope.h"
#include "text/syntax.h"

namespace tilewright::core {

/// What a step leaves. With no field but `token` it is what only its user can interpret: an array,
/// a type, a domain, a message, `_`, or a mistake.
struct StackValue {
    const Token* token = nullptr;
    Expr expr = {};
    std::optional<Number> number = {};
    /// Of a tuple.
    std::vector<StackValue> parts = {};

    bool is_unresolved() const { return !expr && !number && parts.empty(); }
    bool is_blank() const { return is_unresolved() && token->is("_"); }
    bool is_string() const { return is_unresolved() && token->kind == Token::string; }
};

using StackValues = std::span<const StackValue>;

/// What the definitions of one file add to it as they are built.
struct Additions {
    /// The stages that inline reductions stand for.
    std::vector<Stage> stages;
    std::unordered_set<Symbol> names;
    int random_calls = 0;
};

class SyntaxBuilder {
public:
    /// For what stands outside any definition.
    explicit SyntaxBuilder(const Scope& scope) : scope_(scope) {}
    /// For a definition of `stage`. `variables` are its axes, and those that follow `for`.
    SyntaxBuilder(const Scope& scope, Symbol stage, std::vector<Token> variables,
                  Additions& additions);
    SyntaxBuilder(const SyntaxBuilder&) = delete;

    /// A number, an expression or a tuple.
    StackValue run(const Syntax& syntax);
    /// The value of each `where` of a domain.
    std::vector<Expr> conditions(const DeclaredDomain& domain) const;
    /// The one declared domain whose variables `parts` use, if any.
    const DeclaredDomain* domain_of(std::span<const Expr> parts, const Token& user) const;
    /// A `Require` or `Print`. `message` is a text and its values, or nothing.
    Expr effect(Op op, const Expr& value, const StackValue& condition, StackValues message) const;
    /// As `run`, but a message is a value too.
    StackValue operand(const Syntax& syntax);

    Typed typed(const StackValue& value) const;
    /// Beside an f64, a float is read as an f64, so that it keeps its digits.
    Typed typed(const StackValue& value, Type beside) const;
    std::vector<Typed> typed(StackValues values) const;
    Expr size(const StackValue& value, std::string_view role) const;
    /// A number takes `type`; anything else must have it.
    Expr of_type(const StackValue& value, Type type) const;
    Expr condition(const StackValue& value) const;
    /// The parts of a tuple, or else just the value.
    static StackValues parts_of(const StackValue& value);

private:
    struct Local {
        const Token* name;
        StackValue value;
    };

    SourceLocation where(const StackValue& value) const { return scope_.where(*value.token); }
    static StackValue tuple_of(const Token& token, std::vector<StackValue> parts);

    StackValue apply_step(const Step& step, StackValues args);
    StackValue unary(const Token& sign, const StackValue& value) const;
    StackValue look_up(const Token& name) const;
    StackValue component(const Token& bracket, const StackValue& tuple,
                         const StackValue& index) const;
    void check_resolved(const StackValue& value) const;
    void check_single(const StackValue& value) const;
    [[noreturn]] void refuse_value(const Token& name) const;

    // builder_calls.cpp
    void check_count(const Token& function, StackValues args, size_t count) const;
    StackValue call(const Token& name, StackValues args) const;
    StackValue choose(const Token& name, StackValues args) const;
    Number nan_with_significand(const Token& name, StackValues args) const;
    Type type_argument(const Token& function, StackValues args, size_t count) const;
    Expr call_effect(const Token& name, StackValues args) const;
    Expr random(const Token& name, StackValues args) const;
    StackValue reduce(const Token& name, StackValues args) const;
    std::vector<Symbol> free_variables(std::span<const Expr> parts,
                                       const DeclaredDomain& bound) const;
    Symbol reduction_name(const Token& function, const Token* given) const;

    // builder_arrays.cpp
    StackValue read(const Token& name, const Declaration& source, StackValues coordinates) const;
    Expr shape(const Token& method, const Token& array, StackValues args) const;
    std::vector<std::optional<Span>> spans(const Token& name, const Declaration& source,
                                           StackValues bounds) const;
    StackValue boundary(const Token& name, StackValues args, StackValues coordinates) const;

    const Scope& scope_;
    Symbol stage_;
    std::vector<Token> variables_;
    /// Null outside a definition.
    Additions* additions_ = nullptr;
    bool is_in_domain_ = false;
    /// Variables and lets; of several with one name, the innermost is last.
    std::unordered_map<Symbol, std::vector<Local>> locals_;
};

}  // namespace tilewright::core
