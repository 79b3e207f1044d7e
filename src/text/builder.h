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
struct Value {
    const Token* token = nullptr;
    Expr expr = {};
    std::optional<Number> number = {};
    /// Of a tuple.
    std::vector<Value> parts = {};

    bool is_unresolved() const { return !expr && !number && parts.empty(); }
    bool is_blank() const { return is_unresolved() && token->is("_"); }
    bool is_string() const { return is_unresolved() && token->kind == Token::string; }
};

using Values = std::span<const Value>;

/// What the definitions of one file add to it as they are built.
struct Additions {
    /// The stages that inline reductions stand for.
    std::vector<Stage> stages;
    std::unordered_set<Symbol> names;
    int random_calls = 0;
};

class Builder {
public:
    /// For what stands outside any definition.
    explicit Builder(const Scope& scope) : scope_(scope) {}
    /// For a definition of `stage`. `variables` are its axes, and those that follow `for`.
    Builder(const Scope& scope, Symbol stage, std::vector<Token> variables, Additions& additions);
    Builder(const Builder&) = delete;

    /// A number, an expression or a tuple.
    Value run(const Syntax& syntax);
    /// The value of each `where` of a domain.
    std::vector<Expr> conditions(const Domain& domain) const;
    /// The one declared domain whose variables `parts` use, if any.
    const Domain* domain_of(std::span<const Expr> parts, const Token& user) const;
    /// A `Require` or `Print`. `message` is a text and its values, or nothing.
    Expr effect(Op op, const Expr& value, const Value& condition, Values message) const;
    /// As `run`, but a message is a value too.
    Value operand(const Syntax& syntax);

    Typed typed(const Value& value) const;
    /// Beside an f64, a float is read as an f64, so that it keeps its digits.
    Typed typed(const Value& value, Type beside) const;
    std::vector<Typed> typed(Values values) const;
    Expr size(const Value& value, std::string_view role) const;
    /// A number takes `type`; anything else must have it.
    Expr of_type(const Value& value, Type type) const;
    Expr condition(const Value& value) const;
    /// The parts of a tuple, or else just the value.
    static Values parts_of(const Value& value);

private:
    struct Local {
        const Token* name;
        Value value;
    };

    SourceLocation where(const Value& value) const { return scope_.where(*value.token); }
    static Value tuple_of(const Token& token, std::vector<Value> parts);

    Value apply_step(const Step& step, Values args);
    Value unary(const Token& sign, const Value& value) const;
    Value look_up(const Token& name) const;
    Value component(const Token& bracket, const Value& tuple, const Value& index) const;
    const Value& resolved(const Value& value) const;
    const Value& single(const Value& value) const;
    [[noreturn]] void refuse_value(const Token& name) const;

    // builder_calls.cpp
    void check_count(const Token& function, Values args, size_t count) const;
    Value call(const Token& name, Values args) const;
    Value choose(const Token& name, Values args) const;
    Number nan_with_significand(const Token& name, Values args) const;
    Type type_argument(const Token& function, Values args, size_t count) const;
    Expr call_effect(const Token& name, Values args) const;
    Expr random(const Token& name, Values args) const;
    Value reduce(const Token& name, Values args) const;
    std::vector<Symbol> free_variables(std::span<const Expr> parts, const Domain& bound) const;
    Symbol reduction_name(const Token& function, const Token* given) const;

    // builder_arrays.cpp
    Value read(const Token& name, const Declaration& source, Values coordinates) const;
    Expr shape(const Token& method, const Token& array, Values args) const;
    std::vector<std::optional<Span>> spans(const Token& name, const Declaration& source,
                                           Values bounds) const;
    Value boundary(const Token& name, Values args, Values coordinates) const;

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
