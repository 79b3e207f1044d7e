#include "frontend/api/source_expression.h"

#include <cmath>

#include "ir/walk.h"
#include "support/error.h"
#include "text/print_expression.h"

namespace tilewright::detail {
namespace {

using core::Op;

/// A longer part gets a name, which also keeps the text linear in the size of the graph.
constexpr size_t longest_part = 72;

std::string type_source(Type type, const SourceSyntax& syntax) {
    if (type.is_bool()) return call_text(syntax.api("Bool"));
    const char* kind = type.is_bfloat()  ? "BFloat"
                       : type.is_float() ? "Float"
                       : type.is_uint()  ? "UInt"
                                         : "Int";
    return call_text(syntax.api(kind), {std::to_string(type.bits())});
}

/// C++ reads the least i32 as the negation of a long.
bool is_plain_integer(const core::Expr& e) {
    const std::optional<int64_t> value = e->type.is_float() ? std::nullopt : core::as_int(e);
    return value && *value > INT32_MIN && *value <= INT32_MAX;
}

std::string constant_source(const core::Expr& e, const SourceSyntax& syntax) {
    const auto as_type = [&](const char* function, const std::string& value) {
        return call_text(syntax.api(function), {type_source(e->type, syntax), value});
    };
    if (e->type.is_bool()) return as_type("cast", std::to_string(e->bits));
    if (is_plain_integer(e)) return as_type("cast", std::to_string(*core::as_int(e)));
    if (!e->type.is_float()) {
        return as_type("cast", syntax.is_python ? e->value().to_string()
                                                : fmt::format("Expr(uint64_t{{{}U}})", e->bits));
    }
    const double value = e->value().as_double();
    if (!std::isfinite(value)) {
        return as_type("reinterpret",
                       constant_source(core::int_constant(UInt(e->type.bits()), e->bits), syntax));
    }
    const std::string digits = fmt::format("{:#}", value);
    return as_type("cast", syntax.is_python ? digits : call_text("Expr", {digits}));
}

class ExpressionWriter {
public:
    ExpressionWriter(const SourceSyntax& syntax, SourceVariables& variables,
                     const SourceLocation& where)
        : syntax_(syntax), variables_(variables), where_(where) {}

    std::string write(const core::Expr& root) {
        core::for_each_node(root, [&](const core::Expr& e) {
            Part part = node(e);
            if (part.text.size() > longest_part && e != root)
                part = {variables_.temporary("Expr", "term", part.text)};
            parts_.emplace(e, std::move(part));
        });
        return parts_.at(root).text;
    }

private:
    struct Part {
        std::string text;
        bool is_operator = false;
    };

    std::string bracketed(const core::Expr& e) const {
        const Part& part = parts_.at(e);
        return part.is_operator ? '(' + part.text + ')' : part.text;
    }

    Part infix(std::string_view sign, const core::Expr& e) const {
        const auto side = [&](size_t i) {
            const bool is_bare = is_plain_integer(e[i]) && !core::is_const(e[1 - i]) &&
                                 e[0]->type == Int(32) && e[1]->type == Int(32);
            return is_bare ? std::to_string(*core::as_int(e[i])) : bracketed(e[i]);
        };
        return {fmt::format("{} {} {}", side(0), sign, side(1)), true};
    }

    Part function(std::string_view name, const core::Expr& e,
                  std::vector<std::string> operands = {}) const {
        for (const core::Expr& arg : e->args) operands.push_back(parts_.at(arg).text);
        return {call_text(syntax_.api(name), operands)};
    }

    Part shape(const core::Expr& e) {
        const char* buffer = variables_.is_input(e->name) ? "" : ".output_buffers()[0]";
        return {fmt::format("{}{}.dim({}).{}()", variables_.array(e->name), buffer, e->bits,
                            core::word_for(core::shape_words, e->op))};
    }

    Part node(const core::Expr& e) {
        const bool is_logical = e->type.is_bool() && !syntax_.is_python;
        if (core::is_const(e)) return {constant_source(e, syntax_)};
        if (core::is_shape(e)) return shape(e);
        if (e->op == Op::Var) return {variables_.param(e->name)};
        if (e->op == Op::Cast || e->op == Op::Reinterpret) {
            return function(e->op == Op::Cast ? "cast" : "reinterpret", e,
                            {type_source(e->type, syntax_)});
        }
        if (e->op == Op::Neg) return {'-' + bracketed(e[0]), true};
        if (e->op == Op::Not) return {(is_logical ? '!' : '~') + bracketed(e[0]), true};
        if (e->op == Op::And && is_logical) return infix("&&", e);
        if (e->op == Op::Or && is_logical) return infix("||", e);
        if (e->op == Op::Math && !core::is_random_word(e->name.str()))
            return function(e->name.str(), e);
        for (const auto& [sign, op] : core::operator_signs) {
            if (op == e->op) return infix(sign, e);
        }
        for (const auto& [name, op] : core::operator_functions) {
            if (op == e->op) return function(name, e);
        }
        core::fail(where_,
                   "a directive that prints, requires or draws a random number has no form in C++ "
                   "or Python\n  ask for the schedule as .tw text");
    }

    const SourceSyntax& syntax_;
    SourceVariables& variables_;
    const SourceLocation& where_;
    std::unordered_map<core::Expr, Part> parts_;
};

}  // namespace

std::string expression_source(const core::Expr& expr, const SourceSyntax& syntax,
                              SourceVariables& variables, const SourceLocation& where) {
    if (expr->type == Int(32) && is_plain_integer(expr)) return std::to_string(*core::as_int(expr));
    return ExpressionWriter(syntax, variables, where).write(expr);
}

}  // namespace tilewright::detail
