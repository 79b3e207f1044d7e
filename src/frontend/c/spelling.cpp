#include "frontend/c/spelling.h"

#include <cctype>
#include <cmath>

#include "support/error.h"

namespace tilewright::core::nests {
namespace {

std::string literal_spelling(const Syntax& e) {
    const Type type = e.value.type;
    if (type == Int(32) && e.value.as_int() >= 0) return e.value.to_string();
    if (!type.is_float()) return fmt::format("(({}){}ULL)", e.type.spelling, e.value.bits);
    if (!std::isfinite(e.value.as_double())) return "";
    return fmt::format("(({}){:a})", e.type.spelling, e.value.as_double());
}

const char* operator_spelling(Op op) {
    switch (op) {
    case Op::Add: return "+";
    case Op::Sub: return "-";
    case Op::Mul: return "*";
    case Op::Eq: return "==";
    case Op::Ne: return "!=";
    case Op::Lt: return "<";
    case Op::Le: return "<=";
    case Op::And: return "&&";
    case Op::Or: return "||";
    default: bug("a condition on parameters is quasi-affine");
    }
}

}  // namespace

std::string spelling_of(const Syntax& e) {
    if (e.kind == Syntax::literal) return e.variable != nullptr ? e.text : literal_spelling(e);
    if (e.kind == Syntax::name) return e.text;
    if (&bare(e) != &e) return spelling_of(bare(e));
    std::vector<std::string> parts;
    parts.reserve(e.parts.size());
    for (const Syntax& part : e.parts) {
        if (parts.emplace_back(spelling_of(part)).empty()) return "";
    }
    switch (e.kind) {
    case Syntax::conversion: {
        const bool can_name =
            e.type.kind == CType::arithmetic ||
            (e.type.kind == CType::pointer && e.type.element->kind == CType::arithmetic);
        return can_name ? fmt::format("(({}){})", e.type.spelling, parts[0]) : "";
    }
    case Syntax::unary: return fmt::format("({}{})", e.text, parts[0]);
    case Syntax::binary: return fmt::format("({} {} {})", parts[0], e.text, parts[1]);
    case Syntax::ternary: return fmt::format("({} ? {} : {})", parts[0], parts[1], parts[2]);
    case Syntax::subscript: return fmt::format("{}[{}]", parts[0], parts[1]);
    case Syntax::member: return parts[0] + (e[0].type.kind == CType::record ? "." : "->") + e.text;
    default: return "";
    }
}

std::string spelling_of(const Expr& e, const Spellings& variables) {
    const auto part = [&](size_t i) { return spelling_of(e[i], variables); };
    switch (e->op) {
    case Op::Const: return fmt::format("{}", as_int(e).value());
    case Op::Var: return "(long long)" + variables.at(e->name);
    case Op::Not: return fmt::format("!{}", part(0));
    case Op::Select: return fmt::format("({} ? {} : {})", part(0), part(1), part(2));
    case Op::Min: return fmt::format("({0} < {1} ? {0} : {1})", part(0), part(1));
    case Op::Max: return fmt::format("({0} > {1} ? {0} : {1})", part(0), part(1));
    case Op::Div: return fmt::format("({0} / {1} - ({0} % {1} < 0))", part(0), part(1));
    case Op::Mod: return fmt::format("(({0} % {1} + {1}) % {1})", part(0), part(1));
    default: return fmt::format("({} {} {})", part(0), operator_spelling(e->op), part(1));
    }
}

std::string wrapping_spelling_of(const Expr& e, const Spellings& variables) {
    if (e->op != Op::Add && e->op != Op::Sub && e->op != Op::Mul)
        return "(unsigned long long)" + spelling_of(e, variables);
    return fmt::format("({} {} {})", wrapping_spelling_of(e[0], variables),
                       operator_spelling(e->op), wrapping_spelling_of(e[1], variables));
}

std::string identifier_for(std::string_view text) {
    constexpr size_t longest = 24;
    std::string name;
    bool is_apart = false;
    for (const unsigned char c : text) {
        if (std::isalnum(c) == 0 && c != '_') {
            is_apart = !name.empty();
        } else if (name.size() < longest && (!name.empty() || std::isdigit(c) == 0)) {
            if (std::exchange(is_apart, false)) name += '_';
            name += static_cast<char>(c);
        }
    }
    return name.empty() ? "value" : name;
}

}  // namespace tilewright::core::nests
